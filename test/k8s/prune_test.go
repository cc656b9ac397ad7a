package k8s

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// set returns the arguments for a set of Secrets with these names, and more definitions.
func set(name, secrets string, more ...string) string {
	for secret := range strings.FieldsSeq(secrets) {
		more = append(more, "{kind: Secret, metadata: {name: "+secret+"}}")
	}
	return "prune: true, set_name: " + name + ", definition: [" + strings.Join(more, ", ") + "]"
}

func TestPruning(t *testing.T) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.run("kind: Secret, name: stranger")
			elsewhere := "{kind: ClusterRole, metadata: {name: NS}}, {kind: ConfigMap, metadata: {name: NS, namespace: default}}"
			l.expectChange(mode + ", " + set("s", "a b", elsewhere))
			parent := l.get("ConfigMap", "s")
			Equal(t, "the ApplySet's id", l.get("Secret", "a").Label(object.PartOfSet), parent.Label("applyset.kubernetes.io/id"))
			Contains(t, parent.Map("metadata", "annotations"),
				`contains-group-kinds":"ClusterRole.rbac.authorization.k8s.io,ConfigMap,Secret"`,
				`additional-namespaces":"default"`, `tooling":"hawser/v`)

			Equal(t, "previewed deletions", len(l.check(mode+", "+set("s", "a")).List("pruned")), 3)
			Equal(t, "secrets after check mode", l.names("Secret"), []string{"a", "b", "stranger"})
			Contains(t, l.expectChange(mode + ", wait: true, " + set("s", "a"))["diff"], "Secret "+l.ns+"/b (deleted)")
			Equal(t, "left", []any{l.names("Secret"), l.get("ClusterRole", l.ns), l.Get(t, "ConfigMap", "default", l.ns)},
				[]any{[]string{"a", "stranger"}, nil, nil})
		})
	}
}

func TestPruningRefusals(t *testing.T) {
	l := newLab(t)
	l.run(set("s", "a b"))
	l.run("kind: ConfigMap, name: taken")
	for args, phrase := range map[string]string{
		set("s", ""): "has no objects",
		set("s", "a") + ", label_selectors: [a=b]":        "label_selectors",
		set("s", "a") + ", state: absent":                 "state: absent",
		set("s", "a") + ", state: patched":                "state: patched",
		set("Bad_", "a"):                                  "valid ConfigMap name",
		set("taken", "c"):                                 "Hawser did not make it",
		set("s", "", "{kind: cm, metadata: {name: s}}"):   "cannot also be a member",
		set("other", "b"):                                 "belongs to another set",
		"prune: true, kind: Secret, name: a":              "set_name",
		set("s", "a", "{kind: cm, metadata: {name: B_}}"): "Failed to create object",
	} {
		Contains(t, l.fail(args)["msg"], phrase)
	}
	Contains(t, l.run("continue_on_error: true, " + set("s", "a", "{kind: cm, metadata: {name: B_}}"))["warnings"], "was not pruned")
	Equal(t, "secrets", l.names("Secret"), []string{"a", "b"})
}

func TestASetHasOneOwner(t *testing.T) {
	l := newLab(t)
	l.Engine.Caller = task.Caller{Host: "one", Task: "deploy"}
	l.run(set("s", "a b"))
	for _, other := range []task.Caller{{Host: "two", Task: "deploy"}, {Host: "one", Task: "another"}} {
		l.Engine.Caller = other
		l.expectNoChange(set("s", "a b")) // Another owner may apply the same objects.
		Contains(t, l.fail(set("s", "c"))["msg"], `belongs to the task "deploy" on one`, "take_over_set")
	}
	l.expectChange("take_over_set: true, " + set("s", "c"))
	l.expectNoChange(set("s", "c"))
	Equal(t, "secrets", l.names("Secret"), []string{"c"})
}

func TestAPlaybookCannotReuseASetName(t *testing.T) {
	l, dir := newLab(t), t.TempDir()
	WriteFile(t, dir, "app.yml", "- name: deploy\n  k8s: {prune: true, set_name: included, kind: Secret, namespace: "+
		l.ns+", name: 'included-{{ app }}'}\n  register: deployed\n")
	for _, tools := range []string{Newest, Oldest} {
		results, output := Ansible{Tools: tools, Kubeconfig: l.Kubeconfig, Dir: dir}.Tasks(t, `
- k8s: {prune: true, set_name: looped, kind: Secret, namespace: %[1]s, name: "looped-{{ item }}"}
  loop: [a, b]
- k8s: {prune: true, set_name: "each-{{ item }}", kind: Secret, namespace: %[1]s, name: "each-{{ item }}"}
  loop: [a, b]
- ansible.builtin.include_tasks: app.yml
  loop: [a, b]
  loop_control: {loop_var: app}
`, l.ns)
		Contains(t, results[0].Get("results", "0", "msg"), "in a loop that reuses the set name")
		Contains(t, output, "the set included has already been run by this playbook")
		Lacks(t, results[1], "hawser_claim")
		Equal(t, "secrets", l.names("Secret"), []string{"each-a", "each-b", "included-a"})
	}
}

func TestPruningKnowsAnObjectUnderAnyVersion(t *testing.T) {
	l := newLab(t)
	const autoscaler = "{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: h}, " +
		"spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}"
	const event = "{kind: Event, metadata: {name: e}, eventTime: '2026-01-01T00:00:00.000000Z', " +
		"type: Normal, action: a, reason: r, reportingInstance: i, "
	l.run(set("s", "", autoscaler,
		event+"apiVersion: events.k8s.io/v1, reportingController: example.com/c, regarding: {namespace: NS}}"), "v1")
	r := l.run(set("s", "", autoscaler, event+"apiVersion: v1}"), "v2")
	Equal(t, "pruned, and events", []any{r["pruned"], l.get("Event", "e") != nil}, []any{[]any{}, true})

	l.run("definition: %s", crd(freeForm))
	l.run(set("old", "a", "{apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}}"))
	l.run("definition: %s", strings.Replace(crd(freeForm), "versions: [{name: v1, served: true,",
		"versions: [{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, {name: v1, served: false,", 1))
	Eventually(t, "the pruning of a kind that has moved", func() bool {
		return len(l.Engine.Try(t, "k8s", l.args(set("old", "a"), nil)).List("pruned")) == 1
	})
}

func TestPruningKeepsProtectedObjects(t *testing.T) {
	l := newLab(t)
	l.NeedControllers(t)
	const service = "{kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}"
	const claim = "{kind: PersistentVolumeClaim, metadata: {name: c}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	l.run(set("s", "moved used-5ff2b2kdkd unused-5ff2b2kdkd", service, claim, crd(freeForm),
		"{kind: Namespace, metadata: {name: NS-2}}", "{kind: Namespace, metadata: {name: NS}}"))
	id := l.get("Service", "web").Label(object.PartOfSet)
	Eventually(t, "a child with the label", func() bool { return l.get("Endpoints", "web").Label(object.PartOfSet) == id })
	l.run("kind: Secret, name: copy, definition: {metadata: {labels: {%s: %s}}}", object.PartOfSet, id)
	l.run("take_over_set: true, " + set("other", "moved"))
	l.run(`kind: Pod, name: p, ` +
		`definition: {spec: {containers: [{name: a, image: "lab.test/a:1", envFrom: [{secretRef: {name: used-5ff2b2kdkd}}]}]}}`)

	r := l.expectChange(set("s", "", service))
	Equal(t, "pruned", r["pruned"], []object.Object{{"apiVersion": "v1", "kind": "Secret", "namespace": l.ns, "name": "unused-5ff2b2kdkd"}})
	Contains(t, r["warnings"], "add Namespace to prune_kinds", "add CustomResourceDefinition",
		"add PersistentVolumeClaim", "the pod p still uses it")

	// An object that was not pruned is still a member, and is pruned once the reason to keep it has gone.
	l.run("state: absent, kind: Pod, name: p")
	r = l.run("prune_kinds: [Namespace, CustomResourceDefinition, PersistentVolumeClaim], " + set("s", "", service))
	Equal(t, "pruned", len(r.List("pruned")), 4)
	Contains(t, r["warnings"], "it holds the record of the set")
	Equal(t, "left", []any{l.names("Secret"), l.names("Endpoints")}, [][]string{{"copy", "moved"}, {"web"}})
}

func TestPruningKeepsAChildThatTookAMembersName(t *testing.T) {
	l := newLab(t)
	l.NeedControllers(t)
	l.run(set("s", "", "{kind: Endpoints, metadata: {name: web}}"))
	l.run("state: absent, kind: Endpoints, name: web")
	id := l.get("ConfigMap", "s").Label("applyset.kubernetes.io/id")
	l.run("kind: Service, name: web, definition: {metadata: {labels: {%s: %s}}, spec: {selector: {app: web}, ports: [{port: 80}]}}",
		object.PartOfSet, id)
	Eventually(t, "a child with the label", func() bool { return l.get("Endpoints", "web").Label(object.PartOfSet) == id })
	r := l.run(set("s", "a"))
	Equal(t, "pruned", r["pruned"], []any{})
	Contains(t, r["warnings"], "only inherited")
}

func TestPruningKeepsANewObjectOfTheSameName(t *testing.T) {
	l := newLab(t)
	l.run(set("s", "a b"))
	direct := *l
	l.Engine.Kubeconfig = l.Proxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete {
			direct.run("state: absent, kind: Secret, name: b")
			direct.run("kind: Secret, name: b")
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	Equal(t, "pruned", l.run(set("s", "a"))["pruned"], []any{})
	Equal(t, "secrets", l.names("Secret"), []string{"a", "b"})
}

func TestASetCanCreateItsOwnNamespace(t *testing.T) {
	l := newLab(t)
	l.ns += "-new"
	l.expectChange(set("s", "a b", "{kind: Namespace, metadata: {name: NS}}"))
	Equal(t, "pruned", len(l.expectChange(set("s", "a", "{kind: Namespace, metadata: {name: NS}}")).List("pruned")), 1)
}

// The run is killed after each of its writes in turn. The next run has different objects, and must leave exactly those
// and the object that was never in the set.
func TestPruningAfterAKill(t *testing.T) {
	l := newLab(t)
	l.run("kind: Secret, name: stranger")
	for killAfter := int64(1); killAfter <= 6; killAfter++ {
		l.run(set("s", "a b"))
		var writes atomic.Int64
		var command atomic.Pointer[exec.Cmd]
		engine := Engine{Kubeconfig: l.Proxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodGet || writes.Add(1) < killAfter {
				next.ServeHTTP(w, r)
			} else if writes.Load() == killAfter {
				Swallow(r, next)
				_ = command.Load().Process.Signal(os.Kill)
			}
		}).Kubeconfig}
		command.Store(engine.Command(t, "k8s", l.args("concurrency: 1, "+set("s", "c d"), nil)))
		if command.Load().Run() == nil {
			t.Fatalf("the run ended before write %d", killAfter)
		}
		l.run(set("s", "e"))
		Equal(t, "secrets", l.names("Secret"), []string{"e", "stranger"})
	}
}
