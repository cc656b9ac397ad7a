package ready

import "github.com/hawser-k8s/hawser/internal/object"

// Scaled is the Rule for a change of replicas: as many are ready as are wanted, of whatever revision.
// A custom kind that does not count ready replicas is judged by those that exist.
func Scaled(o object.Object) Verdict {
	if seen, ok := o.Get("status", "observedGeneration").(int64); ok && seen < o.Int("metadata", "generation") {
		return notObserved
	}
	field, adjective := "readyReplicas", "are ready"
	if group := o.Ref().Group(); group != "" && group != "apps" && group != "apps.openshift.io" && o.Get("status", field) == nil {
		field, adjective = "replicas", "exist"
	}
	if have, wanted := o.Int("status", field), o.Int("spec", "replicas"); have != wanted {
		return pending("%d replicas %s, and %d are wanted", have, adjective, wanted)
	}
	return isReady
}
