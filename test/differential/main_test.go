// Package differential runs the same tasks on kubernetes.core and on Hawser, and compares what they
// return and what they leave in the cluster. See testenv.DifferentialScenario.
package differential

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func compare(t *testing.T, scenario testenv.DifferentialScenario) {
	t.Helper()
	t.Parallel()
	testenv.SharedCluster(t, testenv.Newest).CompareWithKubernetesCore(t, scenario)
}
