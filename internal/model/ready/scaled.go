package ready

import "github.com/hawser-k8s/hawser/internal/model/object"

// CheckScaled is the readiness check after scaling: the wanted number of replicas are ready, whichever revision they have.
// For a custom kind without status.readyReplicas, it uses status.replicas.
func CheckScaled(o object.Object) CheckResult {
	if isStale(o.Map("status"), o.Int("metadata", "generation")) {
		return GenerationNotObserved
	}
	field := "readyReplicas"
	adjective := "are ready"
	if group := o.Ref().Group(); group != "" && group != "apps" && group != "apps.openshift.io" && o.Get("status", field) == nil {
		field = "replicas"
		adjective = "exist"
	}
	if have, wanted := o.Int("status", field), o.Int("spec", "replicas"); have != wanted {
		return Pendingf("%d replicas %s, and %d are wanted", have, adjective, wanted)
	}
	// A Deployment has surge pods throughout a rollout, so extra pods are waited for only when no rollout is in
	// progress.
	rollingOut := o.Kind() == "Deployment" && o.Int("status", "updatedReplicas") < o.Int("status", "replicas")
	if wanted := o.Int("spec", "replicas"); wanted == 0 || !rollingOut {
		return checkNoExtraReplicas(o, wanted)
	}
	return ReadyResult
}

// ScalesDown reports whether a change lowers spec.replicas.
func ScalesDown(before, after object.Object) bool {
	return after.Int("spec", "replicas") < before.Int("spec", "replicas")
}
