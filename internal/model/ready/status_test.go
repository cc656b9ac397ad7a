package ready_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

func TestStatus(t *testing.T) {
	const (
		deployment  = "apps/v1, kind: Deployment"
		statefulSet = "apps/v1, kind: StatefulSet"
		daemonSet   = "apps/v1, kind: DaemonSet"
		job         = "batch/v1, kind: Job"
	)
	for _, c := range []struct {
		kind, spec, status string
		want               ready.State
	}{
		{deployment, "replicas: 2", "observedGeneration: 2, replicas: 2, updatedReplicas: 2, availableReplicas: 2", ready.Ready},
		{deployment, "replicas: 2", "observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas: 2", ready.Pending},
		{deployment, "replicas: 2", "observedGeneration: 2, replicas: 3, updatedReplicas: 2, availableReplicas: 2", ready.Pending},
		{deployment, "replicas: 2, paused: true", "observedGeneration: 2, replicas: 2, availableReplicas: 2", ready.Ready},
		{
			deployment, "replicas: 2", "observedGeneration: 2, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]",
			ready.Failed,
		},
		{
			deployment, "replicas: 2", "observedGeneration: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]",
			ready.Pending,
		},
		{statefulSet, "replicas: 3", "observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 1", ready.Pending},
		{
			statefulSet, "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}",
			"observedGeneration: 2, replicas: 3, readyReplicas: 3, updatedReplicas: 1", ready.Ready,
		},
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
		{
			"apiextensions.k8s.io/v1, kind: CustomResourceDefinition", "", "conditions: [{type: NamesAccepted, status: 'False'}]",
			ready.Failed,
		},
		{"example.com/v1, kind: Deployment", "replicas: 2", "", ready.Ready},
	} {
		o := YAML(t, "{apiVersion: %s, metadata: {generation: 2}, spec: {%s}, status: {%s}}", c.kind, c.spec, c.status)
		result := ready.DefaultCheck(o)
		Equal(t, JSON(o), []any{result.State, result.Reason == ""}, []any{c.want, c.want == ready.Ready})
	}
}

func TestCondition(t *testing.T) {
	for status, want := range map[string]ready.State{
		"conditions: [{type: A, status: 'False', reason: R}]":                        ready.Ready,
		"conditions: [{type: A, status: 'False', reason: Other}]":                    ready.Pending,
		"conditions: [{type: A, status: 'True', reason: R}]":                         ready.Pending,
		"observedGeneration: 1, conditions: [{type: A, status: 'False', reason: R}]": ready.Pending,
	} {
		check := ready.Condition{Type: "A", Status: "False", Reason: "R"}.ReadinessCheck(0)
		Equal(t, status, check(YAML(t, "{metadata: {generation: 2}, status: {%s}}", status)).State, want)
	}
}

func TestTheGenerationOfACondition(t *testing.T) {
	const inline, subresource = "{fieldsV1: {'f:status': {}}}", "{subresource: status, fieldsV1: {'f:status': {}}}"
	for name, c := range map[string]struct {
		managed       string
		seen, written int64
		want          ready.State
	}{
		"current":                           {subresource, 3, 3, ready.Ready},
		"behind":                            {subresource, 2, 0, ready.Pending},
		"behind by its own write":           {inline, 2, 2, ready.Ready},
		"from before the write of the task": {inline, 1, 3, ready.Pending},
		"with no write of the task":         {inline, 1, 0, ready.Ready},
	} {
		t.Run(name, func(t *testing.T) {
			o := YAML(t,
				"{metadata: {generation: 3, managedFields: [%s]}, "+
					"status: {conditions: [{type: A, status: 'True', observedGeneration: %d}]}}", c.managed, c.seen)
			Equal(t, name, ready.Condition{Type: "A", Status: "True"}.ReadinessCheck(c.written)(o).State, c.want)
		})
	}
}

// Argo Rollouts writes observedGeneration as a string.
func TestAGenerationAsText(t *testing.T) {
	for seen, want := range map[string]ready.State{"2": ready.Pending, "3": ready.Ready, "6559568d5": ready.Ready} {
		o := YAML(t, "{metadata: {generation: 3}, status: {observedGeneration: %q, conditions: [{type: A, status: 'True'}]}}", seen)
		Equal(t, "a condition at "+seen, ready.Condition{Type: "A", Status: "True"}.ReadinessCheck(3)(o).State, want)
		Equal(t, "a scale at "+seen, ready.CheckScaled(o).State, want)
	}
}

func TestADeadlineOfThePreviousRollout(t *testing.T) {
	state := func(seen int, when string) object.Object {
		return YAML(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {generation: 3}, spec: {replicas: 1},
  status: {observedGeneration: %d, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, lastUpdateTime: %s}]}}`, seen, when)
	}
	Equal(t, "left over", ready.DefaultCheckStartingFrom(state(2, "then"))(state(3, "then")).State, ready.Pending)
	Equal(t, "passed again", ready.DefaultCheckStartingFrom(state(2, "then"))(state(3, "now")).State, ready.Failed)
	Equal(t, "with no new rollout", ready.DefaultCheckStartingFrom(state(3, "then"))(state(3, "then")).State, ready.Failed)
}

func TestAClusterOperator(t *testing.T) {
	for conditions, want := range map[string]ready.State{
		"": ready.Pending,
		"{type: Available, status: 'True'}, {type: Degraded, status: 'False'}":   ready.Ready,
		"{type: Available, status: 'True'}, {type: Degraded, status: 'True'}":    ready.Pending,
		"{type: Available, status: 'True'}, {type: Progressing, status: 'True'}": ready.Pending,
	} {
		operator := YAML(t, "{apiVersion: config.openshift.io/v1, kind: ClusterOperator, status: {conditions: [%s]}}", conditions)
		Equal(t, conditions, ready.DefaultCheck(operator).State, want)
	}
}
