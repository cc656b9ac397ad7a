package ready

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestOnePod(t *testing.T) {
	for name, c := range map[string]struct {
		object string
		want   State
	}{
		"no ready pod": {"kind: Deployment, spec: {replicas: 1}, status: {replicas: 1, updatedReplicas: 1}", Pending},
		"one of three": {
			"kind: Deployment, spec: {replicas: 3}, status: {replicas: 3, updatedReplicas: 3, readyReplicas: 1}", Ready,
		},
		"only an old pod": {
			"kind: Deployment, spec: {replicas: 1}, status: {replicas: 2, updatedReplicas: 1, readyReplicas: 1}", Pending,
		},
		"an earlier status": {
			"kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1}, " +
				"status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}",
			Pending,
		},
		"no replicas":            {"kind: Deployment, spec: {replicas: 0}", Ready},
		"paused":                 {"kind: Deployment, spec: {replicas: 1, paused: true}", Ready},
		"a DaemonSet's only pod": {"kind: DaemonSet, status: {desiredNumberScheduled: 1, updatedNumberScheduled: 1}", Pending},
		"that pod is ready": {
			"kind: DaemonSet, status: {desiredNumberScheduled: 1, updatedNumberScheduled: 1, numberReady: 1}", Ready,
		},
		"a DaemonSet with no node": {"kind: DaemonSet, status: {desiredNumberScheduled: 0}", Ready},
		"another kind":             {"kind: StatefulSet, spec: {replicas: 1}", Ready},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, CheckOneNewPodReady(YAML(t, "{apiVersion: apps/v1, %s}", c.object)).State, c.want)
		})
	}
}
