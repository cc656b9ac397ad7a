package ready

import "github.com/hawser-k8s/hawser/internal/model/object"

// checkCount returns ReadyResult if a replica count in the status has reached wanted, and otherwise a pending result
// that gives both numbers.
func checkCount(o object.Object, field, adjective string, wanted int64) CheckResult {
	if have := o.Int("status", field); have < wanted {
		return Pendingf("%d of %d replicas are %s", have, wanted, adjective)
	}
	return ReadyResult
}

func checkNoExtraReplicas(o object.Object, wanted int64) CheckResult {
	if extra := o.Int("status", "replicas") - wanted; extra > 0 {
		return Pendingf("%d old replicas have not ended", extra)
	}
	return ReadyResult
}

func firstNotReady(results ...CheckResult) CheckResult {
	for _, result := range results {
		if result.State != Ready {
			return result
		}
	}
	return ReadyResult
}

func checkDeployment(o object.Object) CheckResult {
	wanted := o.Int("spec", "replicas")
	available := checkCount(o, "availableReplicas", "available", wanted)
	if o.Bool("spec", "paused") { // A paused Deployment does not roll out, so only its availability is checked.
		if available.State != Ready {
			available.Reason += ", and it is paused"
		}
		return available
	}
	result := firstNotReady(checkCount(o, "updatedReplicas", "updated", wanted), checkNoExtraReplicas(o, wanted), available)
	if result.State == Ready {
		return result
	}
	if progress := condition(o, "Progressing"); progress.String("reason") == deadlinePassed {
		return CheckResult{Failed, result.Reason + ", and its progress deadline has passed (ProgressDeadlineExceeded)"}
	}
	if isConditionTrue(o, "ReplicaFailure") {
		result.Reason = joinWithColon(result.Reason, ReasonAndMessage(condition(o, "ReplicaFailure")))
	}
	return result
}

func checkStatefulSet(o object.Object) CheckResult {
	wanted := o.Int("spec", "replicas")
	toUpdate := wanted - o.Int("spec", "updateStrategy", "rollingUpdate", "partition")
	if o.String("spec", "updateStrategy", "type") == "OnDelete" {
		toUpdate = 0
	}
	return firstNotReady(checkCount(o, "updatedReplicas", "updated", toUpdate), checkCount(o, "readyReplicas", "ready", wanted),
		checkNoExtraReplicas(o, wanted))
}

func checkDaemonSet(o object.Object) CheckResult {
	wanted := o.Int("status", "desiredNumberScheduled")
	toUpdate := wanted
	if o.String("spec", "updateStrategy", "type") == "OnDelete" {
		toUpdate = 0
	}
	return firstNotReady(checkCount(o, "updatedNumberScheduled", "updated", toUpdate),
		checkCount(o, "numberAvailable", "available", wanted))
}

func checkReplicaSet(o object.Object) CheckResult {
	wanted := o.Int("spec", "replicas")
	return firstNotReady(checkCount(o, "availableReplicas", "available", wanted), checkNoExtraReplicas(o, wanted))
}

// DefaultCheckStartingFrom returns the default readiness check for a wait that begins with the object in the state start. A
// Deployment briefly keeps ProgressDeadlineExceeded from its previous rollout, and that stale condition must not fail
// the new wait.
func DefaultCheckStartingFrom(start object.Object) CheckFunc {
	old := condition(start, "Progressing")
	if old.String("reason") != deadlinePassed || start.Int("status", "observedGeneration") >= start.Int("metadata", "generation") {
		return DefaultCheck
	}
	return func(o object.Object) CheckResult {
		result := DefaultCheck(o)
		if result.State == Failed && object.Equal(condition(o, "Progressing"), old) {
			result.State = Pending
		}
		return result
	}
}

const deadlinePassed = "ProgressDeadlineExceeded"

// CheckOneNewPodReady checks that a Deployment or a DaemonSet has at least one ready pod of its newest template. Helm's
// own wait accepts zero such pods if maxUnavailable allows that. Other kinds, and workloads that do not roll out or
// want no pods, are always ready.
func CheckOneNewPodReady(o object.Object) CheckResult {
	var wanted, readyPods, oldPods int64
	switch {
	case o.GroupKind() == "Deployment.apps" && !o.Bool("spec", "paused"):
		wanted, readyPods = o.Int("spec", "replicas"), o.Int("status", "readyReplicas")
		oldPods = o.Int("status", "replicas") - o.Int("status", "updatedReplicas")
	case o.GroupKind() == "DaemonSet.apps" && o.String("spec", "updateStrategy", "type") != "OnDelete":
		wanted, readyPods = o.Int("status", "desiredNumberScheduled"), o.Int("status", "numberReady")
		oldPods = wanted - o.Int("status", "updatedNumberScheduled")
	default:
		return ReadyResult
	}
	return checkIfObserved(o, func(object.Object) CheckResult {
		// The status does not say which pods are ready, so a new pod is known to be ready only if more pods are ready
		// than are old.
		if wanted > 0 && readyPods <= oldPods {
			return Pendingf("none of its new pods is ready")
		}
		return ReadyResult
	})
}
