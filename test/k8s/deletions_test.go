package k8s

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// The seed is fixed, so that CI is repeatable; -rapid.seed and -rapid.checks explore further.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

var writeModes = []reconcile.Options{
	{},
	{MergeTypes: []string{"merge"}},
	{Apply: true},
	{Apply: true, TakeOwnership: true},
	{Force: true},
	{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: "one", ForceConflicts: true}},
	{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: "two"}},
}

// inventory returns, by UID, the objects that a run could delete. It leaves out objects that are already terminating.
func inventory(l *K8sFixture, t *rapid.T, kinds ...string) map[string]object.Object {
	found := map[string]object.Object{}
	for _, kind := range kinds {
		objects, err := l.Client.Find(context.Background(), l.Resource(t, kind), cluster.Query{LabelSelector: "case=" + l.NS})
		Must(t, err)
		for _, o := range objects {
			if !o.IsTerminating() {
				found[o.UID()] = o
			}
		}
	}
	return found
}

func drawObjects(t *rapid.T, ns string) (definitions []string) {
	value := rapid.SampledFrom([]string{"one", "two"})
	metadata := func(namespace, name string) string {
		return fmt.Sprintf("metadata: {name: %s, namespace: %s, labels: {case: %s}}", name, namespace, ns)
	}
	team := ns + "-team"
	candidates := []string{
		fmt.Sprintf("{kind: Namespace, %s}", metadata("''", team)),
		fmt.Sprintf("{kind: Secret, %s, stringData: {k: %s}}", metadata(team, "inner"), value.Draw(t, "inner")),
		fmt.Sprintf("{kind: PersistentVolumeClaim, %s, "+
			"spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
			metadata(team, "data"), value.Draw(t, "class")),
		fmt.Sprintf("{kind: Secret, %s, stringData: {k: %s}}", metadata(ns, "plain"), value.Draw(t, "plain")),
		fmt.Sprintf("{kind: ConfigMap, %s, immutable: true, data: {k: %s}}", metadata(ns, "frozen"), value.Draw(t, "frozen")),
		fmt.Sprintf("{kind: ConfigMap, %s, data: {k: %s}}", metadata(ns, "other"), value.Draw(t, "other")),
	}
	for _, candidate := range candidates {
		if rapid.IntRange(0, 2).Draw(t, "has") > 0 {
			definitions = append(definitions, candidate)
		}
	}
	return append(definitions, fmt.Sprintf("{kind: Secret, %s}", metadata(ns, "always")))
}

// With random objects, modes and faults, a run deletes nothing that its preview did not name. That includes the objects
// that are deleted along with a pruned namespace or a recreated owner.
func TestNothingIsDeletedThatThePreviewDidNotName(t *testing.T) {
	l := newLab(t)
	l.SkipWithoutControllers(t)
	var intercept atomic.Pointer[ProxyHandler]
	faulty := Connect(t,
		l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) { (*intercept.Load())(w, r, next) }).Kubeconfig)
	// A 429 would only add a pause.
	faults := slices.DeleteFunc(slices.Sorted(maps.Keys(TransientFaults)), func(name string) bool { return name == "429" })
	kinds, deletions := []string{"Namespace", "Secret", "ConfigMap", "PersistentVolumeClaim"}, 0
	rapid.Check(t, func(r *rapid.T) {
		l.NS = l.NewNamespace(t)
		for range rapid.IntRange(2, 4).Draw(r, "runs") {
			options := writeModes[rapid.IntRange(0, len(writeModes)-1).Draw(r, "mode")]
			options.Recreate = rapid.Bool().Draw(r, "recreate")
			if rapid.IntRange(0, 3).Draw(r, "prune") > 0 {
				allowed := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"Namespace", "PersistentVolumeClaim"}),
					rapid.ID).Draw(r, "kinds")
				options.Prune = &prune.Options{Name: "s", Namespace: l.NS, Kinds: allowed}
			}
			targets := reconcile.TargetsFromDocuments(Documents(r, "[%s]", strings.Join(drawObjects(r, l.NS), ", ")))
			if owner := l.Get(r, "ConfigMap", l.NS, "frozen"); owner != nil && options.Prune == nil {
				l.Apply(r, l.NS, "{kind: Secret, metadata: {name: dependant, labels: {case: %s}, "+
					"ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: frozen, uid: %s}]}}", l.NS, owner.UID())
			} else if l.Get(r, "Secret", l.NS, "dependant") != nil {
				l.Delete(r, "Secret", l.NS, "dependant")
			}
			before := inventory(l, r, kinds...)
			asking := options
			asking.ContinueOnError = true
			preview, _ := reconcile.Run(context.Background(), l.Client.NewStore(store.Options{Mode: store.Preview}), targets, asking)

			fault, _ := FaultAtNthRequest(rapid.IntRange(0, 6).Draw(r, "step"),
				IsWrite, TransientFaults[rapid.SampledFrom(faults).Draw(r, "fault")])
			intercept.Store(&fault)
			_, _ = reconcile.Run(context.Background(), faulty, targets, options) // It may fail, but must not delete more.

			after := inventory(l, r, kinds...)
			for uid, o := range before {
				holder := l.Get(r, "Namespace", "", cmp.Or(o.Namespace(), o.Name()))
				wasDoomed := !slices.ContainsFunc(slices.Collect(maps.Values(before)),
					func(n object.Object) bool { return n.IsNamespaceOrCRDOf(o.Ref()) }) && o.Namespace() != l.NS && o.Namespace() != ""
				if wasDoomed || after[uid] != nil && !holder.IsTerminating() {
					continue
				}
				deletions++
				named := slices.ContainsFunc(preview.Changes(), func(c mutation.Change) bool {
					destroys := c.Action == mutation.Delete || c.Action == mutation.Recreate
					// An object that was never in the set counts as named if the preview names the deletion of its
					// namespace.
					return destroys &&
						(c.Before.UID() == uid || c.Before.IsNamespaceOrCRDOf(o.Ref()) && o.Label(object.ApplySetPartOfLabel) == "")
				})
				if !named {
					r.Fatalf("%s was deleted, and the preview named only %s", o.Ref(), JSON(preview.Changes()))
				}
			}
		}
	})
	Equal(t, "there were deletions", deletions > 20, true)
}
