package module_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/module/drain"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type editingFixture struct {
	testenv.Cluster
	ns          string
	real, check testenv.ModuleRunner
}

func newEditingFixture(t *testing.T) editingFixture {
	t.Helper()
	t.Parallel()
	return editingFixtureOn(t, testenv.APIServer(t))
}

// newEditingFixtureWithControllers is for the tests of what a controller does. They are skipped with -short.
func newEditingFixtureWithControllers(t *testing.T) editingFixture {
	t.Helper()
	t.Parallel()
	c := testenv.SharedCluster(t, testenv.Newest)
	c.SkipWithoutControllers(t)
	return editingFixtureOn(t, c)
}

func editingFixtureOn(t *testing.T, c testenv.Cluster) editingFixture {
	check := engineFor(c.Kubeconfig)
	check.Check = true
	return editingFixture{Cluster: c, ns: c.NewNamespace(t), real: engineFor(c.Kubeconfig), check: check}
}

func engineFor(kubeconfig string) testenv.ModuleRunner {
	return testenv.ModuleRunner{Kubeconfig: kubeconfig, Diff: true, InProcess: true, Plugins: []task.Plugin{drain.Plugin}}
}

func (l editingFixture) workload(t *testing.T, kind, name, image string) {
	t.Helper()
	l.Apply(t, l.ns,
		`{kind: %[1]s, metadata: {name: %[2]s, labels: {tier: web}, annotations: {owner: us}}, spec: {selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}},
    spec: {nodeSelector: {no-such: node}, containers: [{name: main, image: "lab.test/%[3]s"}]}}}}`, kind, name, image)
}

// awaitController waits until a workload's controller has seen it.
func (l editingFixture) awaitController(t *testing.T, kind, name string) {
	t.Helper()
	testenv.Eventually(t, name+" to be seen", func() bool {
		live := l.Get(t, kind, l.ns, name)
		return live.Int("status", "observedGeneration") == live.Int("metadata", "generation")
	})
}

// checkThenRun runs a module in check mode and then for real. Check mode must leave the object's spec
// and data alone, and both must report a change.
func (l editingFixture) checkThenRun(t *testing.T, kind, name, module, args string, formatArgs ...any) object.Object {
	t.Helper()
	content := func() []any {
		live := l.Get(t, kind, l.ns, name)
		return []any{live["spec"], live["data"]}
	}
	before := content()
	checked := l.check.Run(t, module, args, formatArgs...)
	testenv.Equal(t, "after check mode", content(), before)
	result := l.real.Run(t, module, args, formatArgs...)
	testenv.Equal(t, "changed", []any{checked["changed"], result["changed"]}, []bool{true, true})
	return result
}

func (l editingFixture) as(t *testing.T, rules string) testenv.ModuleRunner {
	t.Helper()
	return engineFor(l.KubeconfigFor(t, "", l.NewUserWithRules(t, l.ns, rules), ""))
}

// onFirstWrite returns an engine whose first write goes to intercept.
func (l editingFixture) onFirstWrite(t *testing.T, intercept testenv.ProxyHandler) testenv.ModuleRunner {
	t.Helper()
	var done atomic.Bool
	return engineFor(l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet || done.Swap(true) {
			next.ServeHTTP(w, r)
		} else {
			intercept(w, r, next)
		}
	}).Kubeconfig)
}

// losingAnswer forwards a write to the server, calls the function then, and drops the connection before the client gets
// the answer.
func losingAnswer(then func()) testenv.ProxyHandler {
	return func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		then()
		panic(http.ErrAbortHandler)
	}
}

func (l editingFixture) patchStatus(t *testing.T, kind, name, status string) {
	t.Helper()
	l.PatchStatus(t, kind, l.ns, name, status)
}
