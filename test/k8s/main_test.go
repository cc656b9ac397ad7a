// Package k8s tests the k8s modules and lookups against a real control plane.
package k8s

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func newLab(t *testing.T) *K8sFixture { return NewEndToEndK8sFixture(t, Newest) }

// onBoth runs a test on the newest and the oldest Kubernetes.
func onBoth(t *testing.T, test func(*testing.T, *K8sFixture)) {
	t.Parallel()
	for _, environment := range []string{Newest, Oldest} {
		t.Run(environment, func(t *testing.T) { test(t, NewEndToEndK8sFixture(t, environment)) })
	}
}
