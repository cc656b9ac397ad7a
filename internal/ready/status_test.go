package ready_test

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/ready"
	. "github.com/hawser-k8s/hawser/internal/testenv"
)

func TestStatus(t *testing.T) {
	const deployment, statefulSet, daemonSet, job = "apps/v1, kind: Deployment", "apps/v1, kind: StatefulSet", "apps/v1, kind: DaemonSet", "batch/v1, kind: Job"
	for _, c := range []struct {
		kind, spec, status string
		want               ready.State
	}{
		{deployment, "replicas: 2", "observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2", ready.Ready},
		{deployment, "replicas: 2", "observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2", ready.Pending},
		{deployment, "replicas: 2", "observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2", ready.Pending},
		{deployment, "replicas: 2, paused: true", "observedGeneration: 2, replicas: 2, availableReplicas: 2", ready.Ready},
		{deployment, "replicas: 2", "observedGeneration: 2, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]", ready.Failed},
		{deployment, "replicas: 2", "observedGeneration: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]", ready.Pending},
		{statefulSet, "replicas: 3", "observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 1", ready.Pending},
		{statefulSet, "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}", "observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 1", ready.Ready},
		{statefulSet, "replicas: 1, updateStrategy: {type: OnDelete}", "observedGeneration: 2, replicas: 1, readyReplicas: 1", ready.Ready},
		{statefulSet, "replicas: 1, updateStrategy: {type: OnDelete}", "observedGeneration: 2, replicas: 1", ready.Pending},
		{daemonSet, "", "observedGeneration: 2, desiredNumberScheduled: 2, numberAvailable: 2, updatedNumberScheduled: 1", ready.Pending},
		{daemonSet, "", "observedGeneration: 2, desiredNumberScheduled: 0", ready.Ready},
		{job, "", "active: 1", ready.Pending},
		{job, "suspend: true", "", ready.Ready},
		{job, "", "conditions: [{type: Complete, status: 'True'}]", ready.Ready},
		{job, "", "conditions: [{type: FailureTarget, status: 'True'}]", ready.Failed},
		{"v1, kind: Pod", "", "phase: Pending", ready.Pending},
		{"v1, kind: Pod", "", "phase: Running, containerStatuses: [{ready: true}, {ready: false}]", ready.Pending},
		{"v1, kind: Pod", "", "phase: Succeeded", ready.Ready},
		{"v1, kind: Pod", "", "phase: Failed", ready.Failed},
		{"apiextensions.k8s.io/v1, kind: CustomResourceDefinition", "", "conditions: [{type: NamesAccepted, status: 'False'}]", ready.Failed},
		{"example.com/v1, kind: Deployment", "replicas: 2", "", ready.Ready},
	} {
		o := YAML(t, "{apiVersion: %s, metadata: {generation: 2}, spec: {%s}, status: {%s}}", c.kind, c.spec, c.status)
		verdict := ready.Status(o)
		Equal(t, JSON(o), []any{verdict.State, verdict.Reason == ""}, []any{c.want, c.want == ready.Ready})
	}
}

func TestCondition(t *testing.T) {
	for status, want := range map[string]ready.State{
		"conditions: [{type: A, status: 'False', reason: R}]":                        ready.Ready,
		"conditions: [{type: A, status: 'False', reason: Other}]":                    ready.Pending,
		"conditions: [{type: A, status: 'True', reason: R}]":                         ready.Pending,
		"observedGeneration: 1, conditions: [{type: A, status: 'False', reason: R}]": ready.Pending,
	} {
		Equal(t, status, ready.Condition{Type: "A", Status: "False", Reason: "R"}.Met(YAML(t, "{metadata: {generation: 2}, status: {%s}}", status)).State, want)
	}
}
