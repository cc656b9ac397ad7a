package ready

import "github.com/hawser-k8s/hawser/internal/model/object"

// counted is ready when a count in the status has reached wanted.
func counted(o object.Object, field, adjective string, wanted int64) Verdict {
	if have := o.Int("status", field); have < wanted {
		return Pendingf("%d of %d replicas are %s", have, wanted, adjective)
	}
	return Done
}

func noSurplus(o object.Object, wanted int64) Verdict {
	if extra := o.Int("status", "replicas") - wanted; extra > 0 {
		return Pendingf("%d old replicas have not ended", extra)
	}
	return Done
}

func all(verdicts ...Verdict) Verdict {
	for _, verdict := range verdicts {
		if verdict.State != Ready {
			return verdict
		}
	}
	return Done
}

func deployment(o object.Object) Verdict {
	wanted := o.Int("spec", "replicas")
	available := counted(o, "availableReplicas", "available", wanted)
	if o.Bool("spec", "paused") { // No rollout will come.
		if available.State != Ready {
			available.Reason += ", and it is paused"
		}
		return available
	}
	verdict := all(counted(o, "updatedReplicas", "updated", wanted), noSurplus(o, wanted), available)
	if verdict.State == Ready {
		return verdict
	}
	if progress := condition(o, "Progressing"); progress.String("reason") == deadlinePassed {
		return Verdict{Failed, verdict.Reason + ", and its progress deadline has passed (ProgressDeadlineExceeded)"}
	}
	if holds(o, "ReplicaFailure") {
		verdict.Reason = sentence(verdict.Reason, Cause(condition(o, "ReplicaFailure")))
	}
	return verdict
}

func statefulSet(o object.Object) Verdict {
	wanted := o.Int("spec", "replicas")
	toUpdate := wanted - o.Int("spec", "updateStrategy", "rollingUpdate", "partition")
	if o.String("spec", "updateStrategy", "type") == "OnDelete" {
		toUpdate = 0
	}
	return all(counted(o, "updatedReplicas", "updated", toUpdate), counted(o, "readyReplicas", "ready", wanted), noSurplus(o, wanted))
}

func daemonSet(o object.Object) Verdict {
	wanted := o.Int("status", "desiredNumberScheduled")
	toUpdate := wanted
	if o.String("spec", "updateStrategy", "type") == "OnDelete" {
		toUpdate = 0
	}
	return all(counted(o, "updatedNumberScheduled", "updated", toUpdate), counted(o, "numberAvailable", "available", wanted))
}

func replicaSet(o object.Object) Verdict {
	wanted := o.Int("spec", "replicas")
	return all(counted(o, "availableReplicas", "available", wanted), noSurplus(o, wanted))
}

// StatusSince is Status for a wait that begins at start. A Deployment keeps the passed deadline of
// one rollout for a moment into the next, which that must not fail.
func StatusSince(start object.Object) Rule {
	old := condition(start, "Progressing")
	if old.String("reason") != deadlinePassed || start.Int("status", "observedGeneration") >= start.Int("metadata", "generation") {
		return Status
	}
	return func(o object.Object) Verdict {
		verdict := Status(o)
		if verdict.State == Failed && object.Equal(condition(o, "Progressing"), old) {
			verdict.State = Pending
		}
		return verdict
	}
}

const deadlinePassed = "ProgressDeadlineExceeded"

// OnePod is ready once a rolling Deployment or DaemonSet that wants any pod has a ready one of its newest template.
// Helm is content with none if maxUnavailable allows that. Any other object is ready.
func OnePod(o object.Object) Verdict {
	var wanted, readyPods, oldPods int64
	switch {
	case o.GroupKind() == "Deployment.apps" && !o.Bool("spec", "paused"):
		wanted, readyPods = o.Int("spec", "replicas"), o.Int("status", "readyReplicas")
		oldPods = o.Int("status", "replicas") - o.Int("status", "updatedReplicas")
	case o.GroupKind() == "DaemonSet.apps" && o.String("spec", "updateStrategy", "type") != "OnDelete":
		wanted, readyPods = o.Int("status", "desiredNumberScheduled"), o.Int("status", "numberReady")
		oldPods = wanted - o.Int("status", "updatedNumberScheduled")
	default:
		return Done
	}
	return observed(o, func(object.Object) Verdict {
		if wanted > 0 && readyPods <= oldPods { // The status does not say which pods are the ready ones.
			return Pendingf("none of its new pods is ready")
		}
		return Done
	})
}
