// Package pods tests what needs a real kubelet.
package pods

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.MainWithNode(m) }

// fixture is one test's namespace on a cluster with a node.
type fixture struct {
	testenv.Cluster
	ns     string
	engine testenv.ModuleRunner
}

func newFixture(t testing.TB, environment string) fixture {
	t.Helper()
	c := testenv.NodeCluster(t, environment)
	return fixture{c, c.NewNamespace(t), testenv.ModuleRunner{Kubeconfig: c.Kubeconfig}}
}

// idlePod starts a pod with one container, main.
func (l fixture) idlePod(t testing.TB, name string) {
	t.Helper()
	l.RunPod(t, l.ns, "{kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main, image: %s}]}}", name, testenv.Image)
}
