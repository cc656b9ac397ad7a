// Package ready decides from an object's status whether it is ready. It does no I/O.
package ready

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// State says whether an object is still pending, is ready, or has failed.
type State int

// Failed is a final state: waiting longer would not help.
const (
	Pending State = iota
	Ready
	Failed
)

// Verdict is the result of a readiness check: a State and, unless the object is ready, the reason.
type Verdict struct {
	State  State
	Reason string
}

// Rule is a readiness check for an object that exists.
type Rule func(object.Object) Verdict

// Done is the result of a readiness check for an object that is ready.
var Done = Verdict{State: Ready}

// Pendingf returns the result of a readiness check for an object that is not ready yet, with a formatted reason.
func Pendingf(format string, args ...any) Verdict {
	return Verdict{Pending, fmt.Sprintf(format, args...)}
}

// Status is the default readiness check. A workload must be rolled out, a Job complete, a Pod ready, a CRD Established,
// and an OpenShift ClusterOperator Available and stable. Any other kind is ready as soon as it exists.
func Status(o object.Object) Verdict {
	switch o.GroupKind() {
	case "Deployment.apps":
		return observed(o, deployment)
	case "StatefulSet.apps":
		return observed(o, statefulSet)
	case "DaemonSet.apps":
		return observed(o, daemonSet)
	case "ReplicaSet.apps", "ReplicationController":
		return observed(o, replicaSet)
	case "Job.batch":
		return job(o)
	case "Pod":
		return pod(o)
	case object.CRD:
		return crd(o)
	case "ClusterOperator.config.openshift.io":
		return clusterOperator(o)
	}
	return Done
}

// NotObserved is the pending result for an object whose observedGeneration is older than its generation.
var NotObserved = Pendingf("its controller has not seen the latest change yet")

func observed(o object.Object, rule Rule) Verdict {
	if o.Int("status", "observedGeneration") < o.Int("metadata", "generation") {
		return NotObserved
	}
	return rule(o)
}

func condition(o object.Object, conditionType string) object.Object {
	for _, c := range o.Objects("status", "conditions") {
		if c.String("type") == conditionType {
			return c
		}
	}
	return nil
}

func holds(o object.Object, conditionType string) bool {
	return condition(o, conditionType).String("status") == "True"
}

// Cause returns "reason: message" for a condition, a container state or an event.
func Cause(o object.Object) string { return sentence(o.String("reason"), o.String("message")) }

func sentence(head, tail string) string {
	return strings.Trim(head+": "+strings.TrimSpace(tail), ": ")
}

func job(o object.Object) Verdict {
	for _, failure := range []string{"Failed", "FailureTarget"} {
		if holds(o, failure) {
			return Verdict{Failed, sentence("it failed", Cause(condition(o, failure)))}
		}
	}
	if holds(o, "Complete") || o.Bool("spec", "suspend") {
		return Done
	}
	return Pendingf("it has not ended (%d pods active, %d failed)", o.Int("status", "active"), o.Int("status", "failed"))
}

func pod(o object.Object) Verdict {
	switch o.String("status", "phase") {
	case "Succeeded":
		return Done
	case "Failed":
		return Verdict{Failed, sentence("it failed", Cause(o.Map("status")))}
	}
	containers := o.Objects("status", "containerStatuses")
	for _, container := range containers {
		if !container.Bool("ready") {
			return Pendingf("container %s is not ready", container.String("name"))
		}
	}
	if len(containers) == 0 {
		return Pendingf("it has not started")
	}
	return Done
}

func crd(o object.Object) Verdict {
	if names := condition(o, "NamesAccepted"); names.String("status") == "False" && !holds(o, "Established") {
		return Verdict{Failed, sentence("its names are not accepted", Cause(names))}
	}
	if !holds(o, "Established") {
		return Pendingf("it is not Established")
	}
	return Done
}

func clusterOperator(o object.Object) Verdict {
	if !holds(o, "Available") {
		return Pendingf("%s", sentence("it is not Available", Cause(condition(o, "Available"))))
	}
	for _, trouble := range []string{"Degraded", "Progressing"} {
		if holds(o, trouble) {
			return Pendingf("%s", sentence("it is "+trouble, Cause(condition(o, trouble))))
		}
	}
	return Done
}

// Suspended reports whether a Job is suspended and has neither completed nor failed.
func Suspended(job object.Object) bool {
	return job.Bool("spec", "suspend") && !holds(job, "Complete") && !holds(job, "Failed")
}
