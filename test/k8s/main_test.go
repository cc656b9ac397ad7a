// Package k8s tests the k8s modules and lookups against a real control plane.
package k8s

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func newLab(t *testing.T) *Lab { return NewEndToEndLab(t, Newest) }

// onBoth runs a test on the newest and the oldest Kubernetes.
func onBoth(t *testing.T, test func(*testing.T, *Lab)) {
	t.Parallel()
	for _, environment := range []string{Newest, Oldest} {
		t.Run(environment, func(t *testing.T) { test(t, NewEndToEndLab(t, environment)) })
	}
}
