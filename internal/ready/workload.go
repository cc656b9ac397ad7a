package ready

import "github.com/hawser-k8s/hawser/internal/object"

// counted is ready when a count in the status has reached wanted.
func counted(o object.Object, field, adjective string, wanted int64) Verdict {
	if have := o.Int("status", field); have < wanted {
		return pending("%d of %d replicas are %s", have, wanted, adjective)
	}
	return isReady
}

func noSurplus(o object.Object, wanted int64) Verdict {
	if extra := o.Int("status", "replicas") - wanted; extra > 0 {
		return pending("%d old replicas have not ended", extra)
	}
	return isReady
}

func all(verdicts ...Verdict) Verdict {
	for _, verdict := range verdicts {
		if verdict.State != Ready {
			return verdict
		}
	}
	return isReady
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
	if progress := condition(o, "Progressing"); progress.String("reason") == "ProgressDeadlineExceeded" {
		return Verdict{Failed, verdict.Reason + ", and its progress deadline has passed (ProgressDeadlineExceeded)"}
	}
	if holds(o, "ReplicaFailure") {
		verdict.Reason = sentence(verdict.Reason, cause(condition(o, "ReplicaFailure")))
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
