package keep

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ReasonToKeepHook returns the reason why a hook's delete policy must not delete the existing object of that name, or
// "" if it may. A kept object is updated in place. Rules.Manifest must hold the new revision's objects as the chart
// renders them.
func (r Rules) ReasonToKeepHook(hook, live object.Object, createdByRun bool) string {
	switch holdsData := object.IsDataBearingKind(live.Ref()); {
	case !CanUpdateHookInPlace(live), createdByRun && !holdsData: // Deleting what this run has just created loses nothing.
		return ""
	case HasKeepPolicy(live) || HasKeepPolicy(hook):
		return "it has the annotation " + object.HelmResourcePolicyAnnotation
	case r.Release.Owns(live): // Helm does not put the release's label and annotations on hooks.
		return "it was an object of the release before it became a hook"
	case !holdsData:
		return ""
	case live.GroupKind() == object.Namespace && live.Name() == r.Release.Namespace && !r.Uninstalls:
		return "it holds the record of the release"
	}
	r.Hooks = nil // A claim that only hooks mount may be replaced.
	if reason := r.neededBy(r.Manifest, live); reason != "" {
		return reason
	}
	return r.keptDependant(r.Manifest, live)
}

// CanUpdateHookInPlace reports whether a hook's existing object can be updated instead of created again. A Job or a Pod
// cannot, because it runs only when it is created.
func CanUpdateHookInPlace(live object.Object) bool {
	return live != nil && !live.IsTerminating() && live.GroupKind() != "Job.batch" && live.GroupKind() != "Pod"
}
