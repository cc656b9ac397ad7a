package preview

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random playbooks")
	seeds     = flag.Uint64("seeds", 3, "how many seeds to try")
)

// taskGenerator generates random tasks. It tracks only whether the namespace and the CRD exist, so a task may fail for other
// reasons. Such a task must fail in the preview too.
type taskGenerator struct {
	*rand.Rand
	hasNamespace, hasCRD bool
}

func (a *taskGenerator) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *taskGenerator) namespace() string {
	if a.hasNamespace {
		return a.pick("ns", "fresh")
	}
	return "ns"
}

func (a *taskGenerator) subject(kinds ...string) (address, content string) {
	value := a.pick("1", "2")
	kind := a.pick(kinds...)
	if kind == "Widget" && !a.hasCRD {
		kind = "ConfigMap"
	}
	version := map[string]string{"Widget": "{{ group }}/v1", "Deployment": "apps/v1"}[kind]
	if version == "" {
		version = "v1"
	}
	return fmt.Sprintf("api_version: '%s', kind: %s, namespace: '{{ %s }}'", version, kind, a.namespace()), map[string]string{
		"ConfigMap": "data: {" + a.pick("x", "z") + ": '" + value + "'}",
		"Secret":    "stringData: {" + a.pick("x", "z") + ": value-" + value + "}",
		"Service":   "spec: {type: " + a.pick("ClusterIP", "NodePort") + ", ports: [{name: a, port: " + value + "}]}",
		"Widget":    "spec: {" + a.pick("size: 1", "size: 2", "shape: flat") + "}",
		"Deployment": "spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, " +
			"spec: {containers: [{name: app, image: 'lab.test/app:" + value + "'}]}}}",
	}[kind]
}

func (a *taskGenerator) anySubject() (address, content string) {
	return a.subject("ConfigMap", "Service", "Secret", "Widget", "Deployment")
}

func (a *taskGenerator) object(name, label string) string {
	address, content := a.anySubject()
	mode := a.pick("", "apply: true, ", "force: true, ", "apply: true, server_side_apply: {field_manager: m, force_conflicts: true}, ")
	return fmt.Sprintf("\n- k8s: {%s, name: %s, %sdefinition: {metadata: {labels: {team: %s}}, %s}}", address, name, mode, label, content)
}

func (a *taskGenerator) release(name string) string {
	return fmt.Sprintf("\n- helm: {name: %s, namespace: '{{ %s }}', chart_ref: '{{ charts }}/app', values: {colour: %s, extra: %s}}",
		name, a.namespace(), a.pick("red", "blue"), a.pick("true", "false"))
}

// fileTask writes, edits or removes one of the manifests that other tasks apply, or applies one.
func (a *taskGenerator) fileTask() string {
	path := "{{ playbook_dir }}/" + a.pick("one", "two") + ".yml"
	switch a.IntN(8) {
	case 0:
		return fmt.Sprintf("\n- file: {path: '%s', state: absent}", path)
	case 1:
		return fmt.Sprintf("\n- replace: {path: '%s', regexp: 'red|blue', replace: %s}", path, a.pick("red", "blue"))
	case 2, 3:
		return fmt.Sprintf("\n- k8s: {src: '%s', namespace: '{{ %s }}'}", path, a.namespace())
	}
	return a.manifest(path, a.pick("a", "b"), a.pick("red", "blue"))
}

func (a *taskGenerator) manifest(path, name, label string) string {
	return fmt.Sprintf(
		"\n- copy: {dest: '%s', content: \"apiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: %s, labels: {team: %s} }\\ndata: {%s: v}\"}",
		path, name, label, a.pick("x", "z"))
}

// commandTask is a command that writes, or one that reads what other tasks have written.
func (a *taskGenerator) commandTask(name string) string {
	kubectl, kind := "kubectl -n {{ "+a.namespace()+" }} ", a.pick("configmap", "configmap", "secret", "service", "deployment")
	return "\n- shell: " + JSON(a.pick(
		kubectl+"apply -f "+a.pick("one", "two")+".yml",
		kubectl+"create configmap "+name+" --from-literal x="+a.pick("1", "2")+" --dry-run=client -o yaml | "+kubectl+"apply -f -",
		kubectl+"label --overwrite "+kind+" "+name+" team="+a.pick("red", "blue"),
		kubectl+"delete "+kind+" "+a.pick(name, "-l team=blue"),
		kubectl+"patch configmap "+name+` -p '{"data": {"z": "`+a.pick("1", "2")+`"} }'`,
		kubectl+"scale deployment "+name+" --replicas "+a.pick("0", "2"),
		kubectl+"annotate --overwrite configmap "+name+" seen=$("+kubectl+"get "+kind+" -l team=red --no-headers | wc -l)",
		kubectl+"get configmap "+name+" -o jsonpath={.metadata.labels.team} > team && sed s/red/$(cat team)/ one.yml > two.yml",
	))
}

// anyTask returns a random task, which may undo what an earlier task did.
func (a *taskGenerator) anyTask() string {
	address, content := a.anySubject()
	name := a.pick("a", "a", "b")
	switch a.IntN(28) {
	case 20, 21, 22:
		return a.fileTask()
	case 23, 24, 25, 26, 27:
		return a.commandTask(name)
	case 0:
		if a.hasNamespace = !a.hasNamespace; a.hasNamespace {
			return freshNamespace
		}
		return "\n- k8s: {kind: Namespace, name: '{{ fresh }}', state: absent, wait: true}"
	case 1:
		if a.hasCRD = !a.hasCRD; a.hasCRD {
			return crd("")
		}
		return "\n- k8s: {api_version: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, " +
			"name: 'widgets.{{ group }}', state: absent, wait: true}"
	case 2, 3:
		return fmt.Sprintf("\n- k8s: {%s, name: %s, state: absent}", address, name)
	case 4:
		return fmt.Sprintf("\n- k8s: {%s, state: absent, label_selectors: [team=%s]}", address, a.pick("red", "blue"))
	case 5, 6:
		return fmt.Sprintf("\n- k8s: {%s, name: %s, state: patched, definition: {%s}}", address, name, content)
	case 7:
		return fmt.Sprintf("\n- k8s_json_patch: {%s, name: %s, patch: [{op: replace, path: /metadata/labels/team, value: %s}]}",
			address, name, a.pick("red", "blue"))
	case 8:
		address, _ = a.subject("Deployment")
		return fmt.Sprintf("\n- k8s_scale: {%s, name: %s, replicas: %d, wait: false}", address, name, a.IntN(3))
	case 9, 10, 11:
		return a.release("r")
	case 12:
		return fmt.Sprintf("\n- helm: {name: r, namespace: '{{ %s }}', state: absent}", a.namespace())
	}
	return a.object(name, a.pick("red", "blue"))
}

// steadyTasks give each object one definition, so that a second run has nothing to do.
func (a *taskGenerator) steadyTasks() []string {
	a.hasNamespace, a.hasCRD = true, true
	address, _ := a.anySubject()
	tasks := []string{a.release("r"), a.release("q"), fmt.Sprintf("\n- k8s: {%s, state: absent, label_selectors: [team=blue]}", address)}
	for _, name := range []string{"a", "b", "c", "d"} {
		task := a.object(name, "red")
		tasks = append(tasks, task, task)
	}
	a.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	tasks = append(tasks, a.manifest("{{ playbook_dir }}/steady.yml", "steady", "red"),
		"\n- command: kubectl apply -n {{ fresh }} -f steady.yml")
	return append([]string{freshNamespace, crd("")}, tasks...)
}

// outcomes describes the latest run: each task's failure, and each of its changes with the changed lines.
func (s *site) outcomes() (lines []string) {
	assigned := regexp.MustCompile(`deployment.kubernetes.io/revision|^.  annotations:$|127\.96\.|nodePort`)
	for _, task := range s.reported().Tasks {
		if task.Failed {
			lines = append(lines, task.Task+" fails")
		}
		for _, c := range task.Changes {
			changed := slices.DeleteFunc(strings.Split(c.Diff, "\n"), func(line string) bool {
				return !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-") || assigned.MatchString(line)
			})
			slices.Sort(changed)
			lines = append(lines, fmt.Sprintf("%s: %s %s\n%s", task.Task, c.Action, c.Ref, strings.Join(changed, "\n")))
		}
	}
	return lines
}

func TestRandomPlaybooksArePreviewedExactly(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, a := newSite(t), &taskGenerator{Rand: rand.New(rand.NewPCG(seed, 0))}
			preview := s.watchedPreview()
			for _, steady := range []bool{true, false, true} {
				var tasks []string
				if steady {
					tasks = a.steadyTasks()
				}
				for !steady && len(tasks) < 40 {
					tasks = append(tasks, a.anyTask()+"\n  ignore_errors: true")
				}
				for i := range tasks {
					tasks[i] += fmt.Sprintf("\n  name: task %d", i)
				}
				s.write(strings.Join(tasks, ""))
				preview(1)
				previewed := s.outcomes()
				stdout, stderr := s.hawser(0, "apply --plan site.plan")
				if refusal := regexp.MustCompile(".*(make a new plan|were not made).*").FindString(stdout + stderr); refusal != "" {
					t.Fatalf("%s\nof%s", refusal, strings.Join(tasks, ""))
				}
				made := s.outcomes()
				for i := range max(len(previewed), len(made)) {
					if got, want := append(previewed, "")[i], append(made, "")[i]; got != want {
						t.Fatalf("previewed %s\nmade %s\nof%s", got, want, strings.Join(tasks, ""))
					}
				}
				if steady {
					s.hawser(0, "diff")
				}
			}
		})
	}
}
