package prune_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestPruning(t *testing.T) {
	for name, mode := range UpdateModeArgs {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run("kind: Secret, name: stranger")
			elsewhere := "{kind: ClusterRole, metadata: {name: NS}}, {kind: ConfigMap, metadata: {name: NS, namespace: default}}"
			l.ExpectChange(mode + ", " + PruneSetArgs("s", "a b", elsewhere))
			parent := l.LiveObject("ConfigMap", "s")
			Equal(t, "the ApplySet's id", l.LiveObject("Secret", "a").Label(object.ApplySetPartOfLabel),
				parent.Label("applyset.kubernetes.io/id"))
			Contains(t, parent.Map("metadata", "annotations"),
				`contains-group-kinds":"ClusterRole.rbac.authorization.k8s.io,ConfigMap,Secret"`,
				`additional-namespaces":"default"`, `tooling":"hawser/v`)

			Equal(t, "previewed deletions", len(l.RunInCheckMode(mode+", "+PruneSetArgs("s", "a")).List("pruned")), 3)
			Equal(t, "secrets after check mode", l.LiveNames("Secret"), []string{"a", "b", "stranger"})
			Contains(t, l.ExpectChange(mode + ", wait: true, " + PruneSetArgs("s", "a"))["diff"], "Secret "+l.NS+"/b (deleted)")
			Equal(t, "left", []any{l.LiveNames("Secret"), l.LiveObject("ClusterRole", l.NS), l.Get(t, "ConfigMap", "default", l.NS)},
				[]any{[]string{"a", "stranger"}, nil, nil})
		})
	}
}

func TestPruningRefusals(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run(PruneSetArgs("s", "a b"))
	l.Run("kind: ConfigMap, name: taken")
	for args, phrase := range map[string]string{
		PruneSetArgs("s", ""):                                      "has no objects",
		PruneSetArgs("s", "a") + ", label_selectors: [a=b]":        "label_selectors",
		PruneSetArgs("s", "a") + ", state: absent":                 "state: absent",
		PruneSetArgs("s", "a") + ", state: patched":                "state: patched",
		PruneSetArgs("Bad_", "a"):                                  "valid ConfigMap name",
		PruneSetArgs("taken", "c"):                                 "Hawser did not make it",
		PruneSetArgs("s", "", "{kind: cm, metadata: {name: s}}"):   "cannot also be a member",
		PruneSetArgs("other", "b"):                                 "belongs to another set",
		"prune: true, kind: Secret, name: a":                       "set_name",
		PruneSetArgs("s", "a", "{kind: cm, metadata: {name: B_}}"): "Failed to create object",
	} {
		Contains(t, l.RunExpectingFailure(args)["msg"], phrase)
	}
	Contains(t, l.Run("continue_on_error: true, " + PruneSetArgs("s", "a", "{kind: cm, metadata: {name: B_}}"))["warnings"],
		"was not pruned")
	Equal(t, "secrets", l.LiveNames("Secret"), []string{"a", "b"})
}

func TestASetHasOneOwner(t *testing.T) {
	l := NewK8sFixture(t)
	l.Engine.Caller = task.CallingTask{Host: "one", Task: "deploy"}
	l.Run(PruneSetArgs("s", "a b"))
	for _, other := range []task.CallingTask{{Host: "two", Task: "deploy"}, {Host: "one", Task: "another"}} {
		l.Engine.Caller = other
		l.ExpectNoChange(PruneSetArgs("s", "a b")) // Another owner may apply the same objects.
		Contains(t, l.RunExpectingFailure(PruneSetArgs("s", "c"))["msg"], `belongs to the task "deploy" on one`, "take_over_set")
	}
	l.ExpectChange("take_over_set: true, " + PruneSetArgs("s", "c"))
	l.ExpectNoChange(PruneSetArgs("s", "c"))
	Equal(t, "secrets", l.LiveNames("Secret"), []string{"c"})
}

func TestPruningKnowsAnObjectUnderAnyVersion(t *testing.T) {
	l := NewK8sFixture(t)
	const autoscaler = "{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: h}, " +
		"spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}"
	const event = "{kind: Event, metadata: {name: e}, eventTime: '2026-01-01T00:00:00.000000Z', " +
		"type: Normal, action: a, reason: r, reportingInstance: i, "
	l.Run(PruneSetArgs("s", "", autoscaler,
		event+"apiVersion: events.k8s.io/v1, reportingController: example.com/c, regarding: {namespace: NS}}"), "v1")
	r := l.Run(PruneSetArgs("s", "", autoscaler, event+"apiVersion: v1}"), "v2")
	Equal(t, "pruned, and events", []any{r["pruned"], l.LiveObject("Event", "e") != nil}, []any{[]any{}, true})

	l.Run("definition: %s", GadgetCRD(FreeFormSchema))
	l.Run(PruneSetArgs("old", "a", "{apiVersion: NS.example.com/v1, kind: Gadget, metadata: {name: g}}"))
	l.Run("definition: %s", strings.Replace(GadgetCRD(FreeFormSchema), "versions: [{name: v1, served: true,",
		"versions: [{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, {name: v1, served: false,", 1))
	Eventually(t, "the pruning of a kind that has moved", func() bool {
		return len(l.Engine.RunAllowingFailure(t, "k8s", l.ArgsInNamespace(PruneSetArgs("old", "a"), nil)).List("pruned")) == 1
	})
}

func TestPruningKeepsANewObjectOfTheSameName(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run(PruneSetArgs("s", "a b"))
	direct := *l
	l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete {
			direct.Run("state: absent, kind: Secret, name: b")
			direct.Run("kind: Secret, name: b")
		}
		next.ServeHTTP(w, r)
	}).Kubeconfig
	Equal(t, "pruned", l.Run(PruneSetArgs("s", "a"))["pruned"], []any{})
	Equal(t, "secrets", l.LiveNames("Secret"), []string{"a", "b"})
}

func TestASetCanCreateItsOwnNamespace(t *testing.T) {
	l := NewK8sFixture(t)
	l.NS += "-new"
	l.ExpectChange(PruneSetArgs("s", "a b", "{kind: Namespace, metadata: {name: NS}}"))
	Equal(t, "pruned", len(l.ExpectChange(PruneSetArgs("s", "a", "{kind: Namespace, metadata: {name: NS}}")).List("pruned")), 1)
}

func TestPruningKeepsWhatWouldCascadeToAKeptObject(t *testing.T) {
	l := NewK8sFixture(t)
	const claim = "{kind: PersistentVolumeClaim, metadata: {name: data, namespace: NS-team}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	l.Run(PruneSetArgs("s", "kept", "{kind: Namespace, metadata: {name: NS-team}}", claim))
	result := l.ExpectNoChange(PruneSetArgs("s", "kept") + ", prune_kinds: [Namespace]")
	Contains(t, result["warnings"], "Namespace "+l.NS+"-team has left the set s but was not pruned",
		"PersistentVolumeClaim "+l.NS+"-team/data")
	Equal(t, "pruned with both kinds",
		len(l.ExpectChange(PruneSetArgs("s", "kept")+", prune_kinds: [Namespace, PersistentVolumeClaim]").List("pruned")), 2)
}

func TestPruningKeepsTheOwnerOfAClaim(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run(PruneSetArgs("s", "kept owner"))
	l.Run(
		`kind: PersistentVolumeClaim, name: data, definition: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}},
  metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: owner, uid: %s}]}}`, l.LiveObject("Secret", "owner").UID())
	Contains(t, l.ExpectNoChange(PruneSetArgs("s", "kept"))["warnings"], "PersistentVolumeClaim "+l.NS+"/data would go with it")
	Equal(t, "pruned when claims may go",
		len(l.ExpectChange(PruneSetArgs("s", "kept")+", prune_kinds: [PersistentVolumeClaim]").List("pruned")), 1)
}

func TestManifestsJoinedWithoutASeparator(t *testing.T) {
	l := NewK8sFixture(t)
	l.Run(PruneSetArgs("s", "a b"))
	const joined = `definition: "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\napiVersion: v1\nkind: Secret\nmetadata: {name: b}"`
	Contains(t, l.Run(joined)["warnings"], `without a line of \"---\"`)
	Contains(t, l.RunExpectingFailure("prune: true, set_name: s, " + joined)["msg"], `without a line of "---"`, "nothing was written")
	Equal(t, "left", l.LiveNames("Secret"), []string{"a", "b"})
}

// The rival runs from start to end just before this run reads the former member that it is about to delete.
func TestNothingIsPrunedThatAConcurrentRunNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		rival string
		fails bool
		left  []string
	}{
		"a rival with different objects stops the pruning": {"a b c", true, []string{"a", "b", "c"}},
		"a rival with the same objects does not":           {"a", false, []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run(PruneSetArgs("s", "a b"))
			readsMember := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/secrets/b") }
			hold, _ := FaultAtNthRequest(0, readsMember, BeforeRequest(func() { l.Run(PruneSetArgs("s", c.rival)) }))
			held := l.Engine
			held.Kubeconfig = l.StartProxy(t, hold).Kubeconfig
			Equal(t, "failed", held.RunAllowingFailure(t, "k8s", l.ArgsInNamespace(PruneSetArgs("s", "a"), nil)).Bool("failed"), c.fails)
			Equal(t, "secrets", l.LiveNames("Secret"), c.left)
		})
	}
}
