// Package pods tests what needs a real kubelet.
package pods

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.MainWithNode(m) }

// lab is one test's namespace on a cluster with a node.
type lab struct {
	testenv.Cluster
	ns     string
	engine testenv.ModuleRunner
}

func newLab(t testing.TB, environment string) lab {
	t.Helper()
	c := testenv.NodeCluster(t, environment)
	return lab{c, c.NewNamespace(t), testenv.ModuleRunner{Kubeconfig: c.Kubeconfig}}
}

// idlePod starts a pod with one container, main.
func (l lab) idlePod(t testing.TB, name string) {
	t.Helper()
	l.RunPod(t, l.ns, "{kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main, image: %s}]}}", name, testenv.Image)
}
