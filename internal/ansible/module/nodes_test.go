package module_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// withNode registers a node that has the namespace's name and no kubelet.
func withNode(t *testing.T) editingFixture {
	t.Helper()
	l := newEditingFixture(t)
	l.Apply(t, l.ns, "{kind: Node, metadata: {name: %s}}\n---\n{kind: ServiceAccount, metadata: {name: runner}}", l.ns)
	return l
}

// pod creates a pod on a node, with extra fields for its metadata and spec. The pod disappears as soon as it is
// evicted.
func (l editingFixture) pod(t *testing.T, name, node, metadata, spec string) {
	t.Helper()
	l.Apply(t, l.ns, `{kind: Pod, metadata: {name: %[1]s, labels: {app: %[1]s}, %[3]s},
  spec: {nodeName: %[2]s, serviceAccountName: runner, terminationGracePeriodSeconds: 0,
  tolerations: [{operator: Exists}], containers: [{name: main, image: "lab.test/a:1"}], %[4]s}}`, name, node, metadata, spec)
}

func (l editingFixture) addDisruptionBudget(t *testing.T, name string) {
	t.Helper()
	l.patchStatus(t, "Pod", name, `{phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	l.Apply(t, l.ns,
		`{kind: PodDisruptionBudget, metadata: {name: guard}, spec: {minAvailable: 1, selector: {matchLabels: {app: %s}}}}`, name)
	l.patchStatus(t, "PodDisruptionBudget", "guard",
		`{observedGeneration: 1, disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}`)
}

func (l editingFixture) cordoned(t *testing.T) bool {
	return l.Get(t, "Node", "", l.ns).Bool("spec", "unschedulable")
}

func (l editingFixture) ownTaints(t *testing.T) []string {
	taints := []string{}
	for _, taint := range l.Get(t, "Node", "", l.ns).MapsAt("spec", "taints") {
		if !strings.HasPrefix(taint.String("key"), "node.kubernetes.io/") {
			taints = append(taints, taint.String("key")+"="+taint.String("value")+":"+taint.String("effect"))
		}
	}
	return taints
}

func TestTaint(t *testing.T) {
	l := withNode(t)
	const add = `{name: %s, taints: [{key: a, value: "1", effect: NoSchedule}, {key: a, effect: NoExecute}]}`
	testenv.Contains(t, l.check.Run(t, "k8s_taint", add, l.ns)["diff"], "Node "+l.ns, "NoExecute")
	testenv.Equal(t, "after check mode", l.ownTaints(t), []string{})

	l.onFirstWrite(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		l.real.Run(t, "k8s_taint", `{name: %s, taints: [{key: rival, effect: NoSchedule}]}`, l.ns)
		next.ServeHTTP(w, r)
	}).Run(t, "k8s_taint", add, l.ns)
	testenv.Equal(t, "beside a rival", l.ownTaints(t), []string{"rival=:NoSchedule", "a=1:NoSchedule", "a=:NoExecute"})
	testenv.Equal(t, "again", l.real.Run(t, "k8s_taint", add, l.ns)["changed"], false)

	l.real.Run(t, "k8s_taint", `{name: %s, state: absent, taints: [{key: a}]}`, l.ns)
	testenv.Equal(t, "removed", l.ownTaints(t), []string{"rival=:NoSchedule"})
	l.real.Run(t, "k8s_taint", `{name: %s, replace: true, taints: [{key: b, effect: NoSchedule}]}`, l.ns)
	testenv.Equal(t, "replaced", l.ownTaints(t), []string{"b=:NoSchedule"})
	testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_taint", `{name: %s, taints: [{key: c}]}`, l.ns), "the taint c", "has no effect")
}

func TestDrainRefusesBeforeItEvicts(t *testing.T) {
	l := withNode(t)
	// An owner of a kind that is not served is left alone by the garbage collector.
	l.pod(t, "daemon", l.ns, `ownerReferences: [{apiVersion: lab.test/v1, kind: DaemonSet, name: d, uid: "1", controller: true}]`, "")
	l.pod(t, "scratch", l.ns, "", "volumes: [{name: v, emptyDir: {}}]")
	l.pod(t, "bare", l.ns, "", "")
	testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_drain", `{name: %s}`, l.ns), `"changed":false`,
		"cannot delete DaemonSet-managed Pods (use option ignore_daemonsets", "cannot delete Pods with local storage",
		"cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet")
	all := []string{"bare", "daemon", "scratch"}
	testenv.Equal(t, "after the refusal", []any{l.cordoned(t), l.ObjectNames(t, "Pod", l.ns)}, []any{false, all})

	const task = `{name: %s, delete_options: {force: true, ignore_daemonsets: true, delete_emptydir_data: true, wait_timeout: 0}}`
	checked := l.check.Run(t, "k8s_drain", task, l.ns)
	testenv.Contains(t, checked["diff"], "unschedulable: true", "Pod "+l.ns+"/bare (deleted)", "Pod "+l.ns+"/scratch (deleted)")
	testenv.Equal(t, "after check mode", []any{l.cordoned(t), l.ObjectNames(t, "Pod", l.ns)}, []any{false, all})
	testenv.Contains(t, l.real.Run(t, "k8s_drain", task, l.ns), "2 Pod(s) deleted from node.", "Ignoring DaemonSet-managed Pods")
	testenv.Equal(t, "after the drain", []any{l.cordoned(t), l.ObjectNames(t, "Pod", l.ns)}, []any{true, []string{"daemon"}})
	testenv.Equal(t, "again", l.real.Run(t, "k8s_drain", task, l.ns)["changed"], false)
}

func TestDrainAndDisruptionBudgets(t *testing.T) {
	l := withNode(t)
	l.pod(t, "held", l.ns, "", "")
	l.pod(t, "free", l.ns, "", "")
	l.addDisruptionBudget(t, "held")
	const task = `{name: %s, delete_options: {force: true, wait_sleep: 1, %s}}`
	testenv.Contains(t, l.check.Run(t, "k8s_drain", task, l.ns, "wait_timeout: 1")["warnings"], "held by a disruption budget")
	testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_drain", task, l.ns, ""),
		l.ns+"/held (", "Set delete_options.wait_timeout", `"changed":true`)
	testenv.Contains(t, l.real.RunExpectingFailure(t, "k8s_drain", task, l.ns, "wait_timeout: 1"),
		"within the wait_timeout of 1 seconds", l.ns+"/held (", `"changed":false`)
	testenv.Equal(t, "left", []any{l.cordoned(t), l.ObjectNames(t, "Pod", l.ns)}, []any{true, []string{"held"}})

	var lift sync.Once
	lifting := engineFor(l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if strings.HasSuffix(r.URL.Path, "/eviction") {
			lift.Do(func() { l.Delete(t, "PodDisruptionBudget", l.ns, "guard") })
		}
	}).Kubeconfig)
	testenv.Contains(t, lifting.Run(t, "k8s_drain", task, l.ns, "wait_timeout: 120"), "1 Pod(s) deleted")

	l.pod(t, "held", l.ns, "", "")
	l.addDisruptionBudget(t, "held")
	l.real.Run(t, "k8s_drain", task, l.ns, "disable_eviction: true")
	testenv.Equal(t, "without eviction", l.ObjectNames(t, "Pod", l.ns), []string{})
}

func TestDrainKeepsANewPodOfTheSameName(t *testing.T) {
	l := withNode(t)
	l.Apply(t, "", "{kind: Node, metadata: {name: %s-other}}", l.ns)
	l.pod(t, "db-0", l.ns, "", "")
	l.real.Run(t, "k8s_drain", `{name: %s, state: cordon}`, l.ns)
	engine := l.onFirstWrite(t, func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		l.pod(t, "db-0", l.ns+"-other", "", "")
		panic(http.ErrAbortHandler)
	})
	testenv.Equal(t, "changed",
		engine.Run(t, "k8s_drain", `{name: %s, delete_options: {force: true, wait_timeout: 120}}`, l.ns)["changed"], true)
	testenv.Equal(t, "the successor's node", l.Get(t, "Pod", l.ns, "db-0").String("spec", "nodeName"), l.ns+"-other")
}
