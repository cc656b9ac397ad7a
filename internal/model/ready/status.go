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

// CheckResult is the result of a readiness check: a State and, unless the object is ready, the reason.
type CheckResult struct {
	State  State
	Reason string
}

// CheckFunc is a readiness check for an object that exists.
type CheckFunc func(object.Object) CheckResult

// ReadyResult is the result of a readiness check for an object that is ready.
var ReadyResult = CheckResult{State: Ready}

// Pendingf returns the result of a readiness check for an object that is not ready yet, with a formatted reason.
func Pendingf(format string, args ...any) CheckResult {
	return CheckResult{Pending, fmt.Sprintf(format, args...)}
}

// DefaultCheck is the default readiness check. A workload must be rolled out, a Job complete, a Pod ready, a CRD
// Established, and an OpenShift ClusterOperator Available and stable. Any other kind is ready as soon as it exists.
func DefaultCheck(o object.Object) CheckResult {
	switch o.GroupKind() {
	case "Deployment.apps":
		return checkIfObserved(o, checkDeployment)
	case "StatefulSet.apps":
		return checkIfObserved(o, checkStatefulSet)
	case "DaemonSet.apps":
		return checkIfObserved(o, checkDaemonSet)
	case "ReplicaSet.apps", "ReplicationController":
		return checkIfObserved(o, checkReplicaSet)
	case "Job.batch":
		return checkJob(o)
	case "Pod":
		return checkPod(o)
	case object.CRD:
		return checkCRD(o)
	case "ClusterOperator.config.openshift.io":
		return checkClusterOperator(o)
	}
	return ReadyResult
}

// GenerationNotObserved is the pending result for an object whose observedGeneration is older than its generation.
var GenerationNotObserved = Pendingf("its controller has not seen the latest change yet")

func checkIfObserved(o object.Object, check CheckFunc) CheckResult {
	if o.Int("status", "observedGeneration") < o.Int("metadata", "generation") {
		return GenerationNotObserved
	}
	return check(o)
}

func condition(o object.Object, conditionType string) object.Object {
	for _, c := range o.MapsAt("status", "conditions") {
		if c.String("type") == conditionType {
			return c
		}
	}
	return nil
}

func isConditionTrue(o object.Object, conditionType string) bool {
	return condition(o, conditionType).String("status") == "True"
}

// ReasonAndMessage returns "reason: message" for a condition, a container state or an event.
func ReasonAndMessage(o object.Object) string {
	return joinWithColon(o.String("reason"), o.String("message"))
}

func joinWithColon(head, tail string) string {
	return strings.Trim(head+": "+strings.TrimSpace(tail), ": ")
}

func checkJob(o object.Object) CheckResult {
	for _, failure := range []string{"Failed", "FailureTarget"} {
		if isConditionTrue(o, failure) {
			return CheckResult{Failed, joinWithColon("it failed", ReasonAndMessage(condition(o, failure)))}
		}
	}
	if isConditionTrue(o, "Complete") || o.Bool("spec", "suspend") {
		return ReadyResult
	}
	return Pendingf("it has not ended (%d pods active, %d failed)", o.Int("status", "active"), o.Int("status", "failed"))
}

func checkPod(o object.Object) CheckResult {
	switch o.String("status", "phase") {
	case "Succeeded":
		return ReadyResult
	case "Failed":
		return CheckResult{Failed, joinWithColon("it failed", ReasonAndMessage(o.Map("status")))}
	}
	containers := o.MapsAt("status", "containerStatuses")
	for _, container := range containers {
		if !container.Bool("ready") {
			return Pendingf("container %s is not ready", container.String("name"))
		}
	}
	if len(containers) == 0 {
		return Pendingf("it has not started")
	}
	return ReadyResult
}

func checkCRD(o object.Object) CheckResult {
	if names := condition(o, "NamesAccepted"); names.String("status") == "False" && !isConditionTrue(o, "Established") {
		return CheckResult{Failed, joinWithColon("its names are not accepted", ReasonAndMessage(names))}
	}
	if !isConditionTrue(o, "Established") {
		return Pendingf("it is not Established")
	}
	return ReadyResult
}

func checkClusterOperator(o object.Object) CheckResult {
	if !isConditionTrue(o, "Available") {
		return Pendingf("%s", joinWithColon("it is not Available", ReasonAndMessage(condition(o, "Available"))))
	}
	for _, trouble := range []string{"Degraded", "Progressing"} {
		if isConditionTrue(o, trouble) {
			return Pendingf("%s", joinWithColon("it is "+trouble, ReasonAndMessage(condition(o, trouble))))
		}
	}
	return ReadyResult
}

// IsSuspendedJob reports whether a Job is suspended and has neither completed nor failed.
func IsSuspendedJob(job object.Object) bool {
	return job.Bool("spec", "suspend") && !isConditionTrue(job, "Complete") && !isConditionTrue(job, "Failed")
}
