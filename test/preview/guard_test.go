package preview

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestARefusalCannotBeSwallowed(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}}")
	s.write(`
- k8s:
    continue_on_error: true
    namespace: '{{ ns }}'
    definition: [{kind: ConfigMap, metadata: {name: new}, data: {k: "{{ 'approved' if ansible_check_mode else 'other' }}"}}]
  no_log: true
  failed_when: false` + deletion("ConfigMap", "old") + "\n  ignore_errors: true")
	_, stderr := s.hawser(2, "apply --yes")
	Contains(t, stderr, "The guard refused:\n  create ConfigMap "+s.ns+"/new", "nothing more is deleted")
	Equal(t, "what is left", s.ObjectNames(t, "ConfigMap", s.ns), []string{"old"})
}

const generated = "\n- k8s: {kind: ConfigMap, namespace: '{{ ns }}', generate_name: job-, definition: {data: {k: v}}}"

func TestAPlannedWriteIsUsedOnce(t *testing.T) {
	s := newSite(t)
	s.write(generated + "\n  loop: '{{ range(2 if ansible_check_mode else 4) | list }}'\n  ignore_errors: true")
	_, stderr := s.hawser(2, "apply --yes")
	Contains(t, stderr, "the run has already made it")
	Equal(t, "objects", len(s.ObjectNames(t, "ConfigMap", s.ns)), 2)
}

func TestAPlanThatIsAppliedAgainMakesNoSecondObject(t *testing.T) {
	s := newSite(t)
	s.write(generated)
	s.diffJSON(1)
	s.hawser(0, "apply --plan site.plan")
	_, stderr := s.hawser(2, "apply --plan site.plan")
	Contains(t, stderr, "has been applied before", "Nothing was written")

	s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN="+s.path("site.plan"))
	printed, _ := s.ansible.TryPlaybook(t, s.path("site.yml"))
	Contains(t, printed, "has been applied before")
	Equal(t, "objects", len(s.ObjectNames(t, "ConfigMap", s.ns)), 1)
}

// touch returns an unguarded task that creates a file named after the task.
func touch(name string) string {
	return fmt.Sprintf("{name: %s, command: 'touch {{ playbook_dir }}/ran/%[1]s-{{ inventory_hostname }}'", name)
}

func TestAPlanBindsItsHosts(t *testing.T) {
	s := newSite(t)
	hosts := []string{"-i", "staging,production", "-c", "local"}
	WriteFile(t, s.dir, "ran/.keep", "")
	WriteFile(t, s.dir, "site.yml", play("all", "\n- "+touch("tidy")+", changed_when: false}"))
	s.diffJSON(0, append(hosts, "--limit", "staging")...)
	_, stderr := s.hawser(2, "apply --plan site.plan", hosts...)
	Contains(t, stderr, "the host production is not in the plan", "nothing was written")

	s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN="+s.path("site.plan"))
	printed, _ := s.ansible.TryPlaybook(t, s.path("site.yml"), hosts...)
	Contains(t, printed, "The plan does not have the host production")
	Equal(t, "tasks that ran", s.ran(), []string{"tidy-staging"})
}

func TestAPlanBindsItsTasks(t *testing.T) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			s := newSite(t)
			s.ansible.Tools = tools
			WriteFile(t, s.dir, "ran/.keep", "")
			WriteFile(t, s.dir, "later.yml", "- "+touch("included")+"}")
			WriteFile(t, s.dir, "risky.yml", `
- block:
    - {name: risky, command: 'false'}
  rescue:
    - `+touch("rescuer")+"}")
			WriteFile(t, s.dir, "site.yml", play("localhost", `
- {name: probe, command: env echo yes, register: probe, notify: handler}
- `+touch("conditional")+`, when: wanted}
- {name: an include, include_tasks: later.yml, when: probe.stdout == 'yes'}
- include_tasks: risky.yml
- `+touch("never")+`, when: false}`+configMap("ns", "a", "a")+`
  register: made
- `+touch("unlisted")+`, when: made.result.metadata.resourceVersion is defined, ignore_errors: true}`)+
				"  vars: {wanted: \"{{ probe.stdout == 'yes' }}\"}\n  handlers: ["+touch("handler")+"}]\n")
			var mayRun []string
			for _, step := range s.diffJSON(1).MapsAt("mayRun") {
				mayRun = append(mayRun, step.String("task"))
			}
			Equal(t, "tasks that may run", mayRun, []string{"conditional", "an include", "rescuer", "handler"})
			stdout, stderr := s.hawser(2, "apply --plan site.plan")
			Contains(t, stdout, "The preview did not reach this task on localhost")
			Contains(t, stderr, "the task unlisted on localhost")
			Equal(t, "tasks that ran", s.ran(),
				[]string{"conditional-localhost", "handler-localhost", "included-localhost", "rescuer-localhost"})
		})
	}
}

func TestAnotherWritersEditOfAnotherFieldDoesNotVoidAPlan(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "edited", "a") + configMap("ns", "deleted", "a") + deployment("ns", "web", "1"))
	s.run()
	s.write(configMap("ns", "edited", "b") + deletion("ConfigMap", "deleted") + deployment("ns", "web", "2"))
	s.diffJSON(1)
	s.Kubectl(t, "-n", s.ns, "annotate", "configmap", "edited", "deleted", "seen=now", "--field-manager=keda")
	s.Kubectl(t, "-n", s.ns, "patch", "deployment", "web", "-p",
		`{"spec":{"template":{"spec":{"containers":[{"name":"side","image":"lab.test/s"}]}}}}`)
	s.hawser(0, "apply --plan site.plan")
	Contains(t, s.Get(t, "apps/v1 Deployment", s.ns, "web").Get("spec"), "lab.test/s", "lab.test/app:2")
}

func TestAFinalizerBetweenADeletionAndACreationIsWaitedFor(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: held, finalizers: [lab.test/hold]}, data: {k: old}}")
	reads := 0
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/held") && s.Get(t, "ConfigMap", s.ns, "held").IsTerminating() {
			if reads++; reads == 2 {
				s.Kubectl(t, "-n", s.ns, "patch", "configmap", "held", "-p", `{"metadata":{"finalizers":null}}`)
			}
		}
	})
	s.write(deletion("ConfigMap", "held") + configMap("ns", "held", "new"))
	s.planAndApply("delete ConfigMap held", "create ConfigMap held")
	Equal(t, "the new object",
		[]any{s.exists("ConfigMap", s.ns, "held"), s.Get(t, "ConfigMap", s.ns, "held").Get("data", "k")}, []any{true, "new"})
}

func TestPlannerAndApplierMayHaveDifferentRights(t *testing.T) {
	s := newSite(t)
	admin := s.KubeconfigFor(t, "", "", "")
	limited := s.KubeconfigFor(t, "", s.NewUserWithRules(t, s.ns, `[{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]`), "")
	for round, users := range [][2]string{{admin, limited}, {limited, admin}} {
		s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}}")
		s.write(configMap("ns", "kept", fmt.Sprint(round)) + deletion("ConfigMap", "old"))
		s.ansible.Kubeconfig = users[0]
		s.diffJSON(1)
		s.ansible.Kubeconfig = users[1]
		s.hawser(0, "apply --plan site.plan")
		Equal(t, "what is left", s.ObjectNames(t, "ConfigMap", s.ns), []string{"kept"})
	}
}

// neverReadyChart is a chart whose Deployment never becomes ready, since the cluster has no node.
const neverReadyChart = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {image: "{{ .Values.image }}"} }
{{ if eq .Values.image "new" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: added} }
{{ end }}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {selector: {matchLabels: {app: app} },
  template: {metadata: {labels: {app: app} }, spec: {containers: [{name: c, image: "lab.test/{{ .Values.image }}"}]} } } }`

func TestARescueCanPutThingsBack(t *testing.T) {
	t.Parallel()
	for name, back := range map[string]string{
		"by a rollback": "\n- helm_rollback: {name: app, namespace: '{{ ns }}'}",
		"by the old values again": "\n- helm: {name: app, namespace: '{{ ns }}', " +
			"chart_ref: '{{ playbook_dir }}/chart', values: {image: old}}",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			release := s.chart(neverReadyChart)
			s.write(release("values: {image: old}") + configMap("ns", "edited", "a") + configMap("ns", "deleted", "a"))
			s.run()
			indent := func(tasks string) string { return strings.ReplaceAll(tasks, "\n", "\n    ") }
			s.write(
				"\n- block:" + indent(configMap("ns", "maintenance", "on")+configMap("ns", "created", "a")+configMap("ns", "edited", "b")+
					deletion("ConfigMap", "deleted")+release("wait: true, timeout: 1s, values: {image: new}")) +
					"\n  rescue:" +
					indent(back+deletion("ConfigMap", "created")+configMap("ns", "edited", "a")+configMap("ns", "deleted", "a")) +
					"\n  always:" + indent(deletion("ConfigMap", "maintenance")))
			s.hawser(0, "apply --yes")
			value := func(name, key string) string { return s.Get(t, "ConfigMap", s.ns, name).String("data", key) }
			Equal(t, "values", []string{value("app", "image"), value("edited", "k"), value("deleted", "k")}, []string{"old", "a", "a"})
			Lacks(t, s.ObjectNames(t, "ConfigMap", s.ns), "maintenance", "created")
		})
	}
}

func TestHostsThatMakeTheSameWritesAreNotRefused(t *testing.T) {
	s := newSite(t)
	s.Apply(t, s.ns, "[{kind: ConfigMap, metadata: {name: edited}}, {kind: ConfigMap, metadata: {name: deleted}}]")
	// The proxy answers no read until all three hosts have sent theirs, so that each host decides to write.
	var mu sync.Mutex
	reads, isReal := map[string]int{}, false
	s.useProxy(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		if name := path.Base(r.URL.Path); isReal && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/configmaps/") {
			arrived := func(more int) int {
				mu.Lock()
				defer mu.Unlock()
				reads[name] += more
				return reads[name]
			}
			arrived(1)
			Eventually(t, "every host's read of "+name, func() bool { return arrived(0) >= 3 })
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
	hosts := []string{"-i", "a,b,c", "-c", "local"}
	WriteFile(t, s.dir, "site.yml",
		play("all", configMap("ns", "made", "a")+configMap("ns", "edited", "a")+deletion("ConfigMap", "deleted")))
	s.diffJSON(1, hosts...)
	isReal = true
	s.setenv("ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan", "HAWSER_PLAN="+s.path("site.plan"))
	Lacks(t, s.run(hosts...), "were not made")
	Equal(t, "what is left", s.ObjectNames(t, "ConfigMap", s.ns), []string{"edited", "made"})
}
