package k8s

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// The first run is paused at each of its requests in turn, while a second run goes from start to end.
func TestTwoRunsOfOneSet(t *testing.T) {
	version := func(value, secrets string) string {
		return "apply: true, " + PruneSetArgs("s", secrets, "{kind: ConfigMap, metadata: {name: one}, data: {k: "+value+"}}",
			"{kind: ConfigMap, metadata: {name: two}, data: {k: "+value+"}}")
	}
	first, second := version("first", "kept a"), version("second", "kept b")
	for name, rival := range map[string]string{"that differ": second, "that agree": first} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			for step := 0; ; step++ {
				l.NS = l.NewNamespace(t)
				l.Run(version("old", "kept old"))
				var theirs object.Object
				hold, struck := FaultAtNthRequest(step, func(*http.Request) bool { return true }, BeforeRequest(func() {
					theirs = l.Engine.RunAllowingFailure(t, "k8s", l.ArgsInNamespace(rival, nil))
				}))
				held := l.Engine
				held.Kubeconfig = l.StartProxy(t, hold).Kubeconfig
				ours := held.RunAllowingFailure(t, "k8s", l.ArgsInNamespace(first, nil))
				if !struck() {
					Equal(t, "there were steps", step > 8, true)
					return
				}
				Equal(t, "the run that was not held failed", theirs["msg"], nil)
				if ours.Bool("failed") {
					Equal(t, fmt.Sprintf("step %d failed beside a run that agrees: %s", step, ours["msg"]), rival == first, false)
					Contains(t, ours["msg"], "another run changed the set s")
				} else if l.RunInCheckMode(first).Bool("changed") && l.RunInCheckMode(rival).Bool("changed") {
					t.Errorf("step %d: both runs succeeded, and the objects are a mix: %v", step, l.LiveNames("Secret"))
				}
				l.Run(version("last", "kept"))
				Equal(t, fmt.Sprintf("step %d: what a later run leaves", step), l.LiveNames("Secret"), []string{"kept"})
			}
		})
	}
}

func TestPruningKeepsWhatHelmHasAdopted(t *testing.T) {
	l, chart := newLab(t), t.TempDir()
	l.Run("apply: true, " + PruneSetArgs("s", "kept moved"))
	WriteFile(t, chart, "Chart.yaml", "{apiVersion: v2, name: demo, version: 0.1.0}")
	WriteFile(t, chart, "templates/all.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: moved}}")
	ModuleRunner{Binary: "hawser-helm", Kubeconfig: l.Kubeconfig}.Run(t, "helm",
		"{name: web, namespace: %s, chart_ref: %q, take_ownership: true}", l.NS, chart)
	Contains(t, l.ExpectNoChange("apply: true, " + PruneSetArgs("s", "kept"))["warnings"], "the Helm release "+l.NS+"/web owns it")
	Contains(t, l.LiveNames("Secret"), "moved")
}

func TestAPlaybookCannotReuseASetName(t *testing.T) {
	l, dir := newLab(t), t.TempDir()
	WriteFile(t, dir, "app.yml", "- name: deploy\n  k8s: {prune: true, set_name: included, kind: Secret, namespace: "+
		l.NS+", name: 'included-{{ app }}'}\n  register: deployed\n")
	for _, tools := range []string{Newest, Oldest} {
		results, output := Ansible{Tools: tools, Kubeconfig: l.Kubeconfig, Dir: dir}.RunTasks(t, `
- k8s: {prune: true, set_name: looped, kind: Secret, namespace: %[1]s, name: "looped-{{ item }}"}
  loop: [a, b]
- k8s: {prune: true, set_name: "each-{{ item }}", kind: Secret, namespace: %[1]s, name: "each-{{ item }}"}
  loop: [a, b]
- ansible.builtin.include_tasks: app.yml
  loop: [a, b]
  loop_control: {loop_var: app}
`, l.NS)
		Contains(t, results[0].Get("results", "0", "msg"), "in a loop that reuses the set name")
		Contains(t, output, "the set included has already been run by this playbook")
		Lacks(t, results[1], "hawser_claim")
		Equal(t, "secrets", l.LiveNames("Secret"), []string{"each-a", "each-b", "included-a"})
	}
}

func TestPruningKeepsProtectedObjects(t *testing.T) {
	l := newLab(t)
	l.SkipWithoutControllers(t)
	const service = "{kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}"
	const claim = "{kind: PersistentVolumeClaim, metadata: {name: c}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	l.Run(PruneSetArgs("s", "moved used-5ff2b2kdkd unused-5ff2b2kdkd", service, claim, GadgetCRD(FreeFormSchema),
		"{kind: Namespace, metadata: {name: NS-2}}", "{kind: Namespace, metadata: {name: NS}}"))
	id := l.LiveObject("Service", "web").Label(object.ApplySetPartOfLabel)
	Eventually(t, "a child with the label", func() bool { return l.LiveObject("Endpoints", "web").Label(object.ApplySetPartOfLabel) == id })
	l.Run("kind: Secret, name: copy, definition: {metadata: {labels: {%s: %s}}}", object.ApplySetPartOfLabel, id)
	l.Run("take_over_set: true, " + PruneSetArgs("other", "moved"))
	l.Run(`kind: Pod, name: p, ` +
		`definition: {spec: {containers: [{name: a, image: "lab.test/a:1", envFrom: [{secretRef: {name: used-5ff2b2kdkd}}]}]}}`)

	r := l.ExpectChange(PruneSetArgs("s", "", service))
	Equal(t, "pruned", r["pruned"], []object.Object{{"apiVersion": "v1", "kind": "Secret", "namespace": l.NS, "name": "unused-5ff2b2kdkd"}})
	Contains(t, r["warnings"], "add Namespace to prune_kinds", "add CustomResourceDefinition",
		"add PersistentVolumeClaim", "the pod p still uses it")

	// An object that was not pruned is still a member, and is pruned once the reason to keep it has gone.
	l.Run("state: absent, kind: Pod, name: p")
	r = l.Run("prune_kinds: [Namespace, CustomResourceDefinition, PersistentVolumeClaim], " + PruneSetArgs("s", "", service))
	Equal(t, "pruned", len(r.List("pruned")), 4)
	Contains(t, r["warnings"], "it holds the record of the set")
	Equal(t, "left", []any{l.LiveNames("Secret"), l.LiveNames("Endpoints")}, [][]string{{"copy", "moved"}, {"web"}})
}

func TestPruningKeepsAChildThatTookAMembersName(t *testing.T) {
	l := newLab(t)
	l.SkipWithoutControllers(t)
	l.Run(PruneSetArgs("s", "", "{kind: Endpoints, metadata: {name: web}}"))
	l.Run("state: absent, kind: Endpoints, name: web")
	id := l.LiveObject("ConfigMap", "s").Label("applyset.kubernetes.io/id")
	l.Run("kind: Service, name: web, definition: {metadata: {labels: {%s: %s}}, spec: {selector: {app: web}, ports: [{port: 80}]}}",
		object.ApplySetPartOfLabel, id)
	Eventually(t, "a child with the label", func() bool { return l.LiveObject("Endpoints", "web").Label(object.ApplySetPartOfLabel) == id })
	r := l.Run(PruneSetArgs("s", "a"))
	Equal(t, "pruned", r["pruned"], []any{})
	Contains(t, r["warnings"], "only inherited")
}

// The run is killed after each of its writes in turn. The next run has different objects, and must leave exactly those
// and the object that was never in the set.
func TestPruningAfterAKill(t *testing.T) {
	l := newLab(t)
	l.Run("kind: Secret, name: stranger")
	for killAfter := int64(1); killAfter <= 6; killAfter++ {
		l.Run(PruneSetArgs("s", "a b"))
		var writes atomic.Int64
		var command atomic.Pointer[exec.Cmd]
		engine := ModuleRunner{Kubeconfig: l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodGet || writes.Add(1) < killAfter {
				next.ServeHTTP(w, r)
			} else if writes.Load() == killAfter {
				ForwardAndDropResponse(r, next)
				_ = command.Load().Process.Signal(os.Kill)
			}
		}).Kubeconfig}
		command.Store(engine.Command(t, "k8s", l.ArgsInNamespace("concurrency: 1, "+PruneSetArgs("s", "c d"), nil)))
		if command.Load().Run() == nil {
			t.Fatalf("the run ended before write %d", killAfter)
		}
		l.Run(PruneSetArgs("s", "e"))
		Equal(t, "secrets", l.LiveNames("Secret"), []string{"e", "stranger"})
	}
}
