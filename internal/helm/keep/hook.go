package keep

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Hook says why a hook's delete policy does not apply to the object that has its name, or is "". Such an object is
// updated in place. The Rules' Manifest is then the new revision's, as its chart has it.
func (r Rules) Hook(hook, live object.Object, createdByRun bool) string {
	switch holdsData := object.HoldsData(live.Ref()); {
	case !CanUpdateHook(live), createdByRun && !holdsData: // Nothing is lost with what the run has just made.
		return ""
	case Annotated(live) || Annotated(hook):
		return "it has the annotation " + object.HelmPolicy
	case r.Release.Owns(live): // Helm puts its marks on no hook.
		return "it was an object of the release before it became a hook"
	case !holdsData:
		return ""
	case live.GroupKind() == object.Namespace && live.Name() == r.Release.Namespace && !r.Uninstalls:
		return "it holds the record of the release"
	}
	r.Hooks = nil // A claim that only hooks mount is theirs to replace.
	if reason := r.neededBy(r.Manifest, live); reason != "" {
		return reason
	}
	return r.losesWithIt(r.Manifest, live)
}

// CanUpdateHook is false for an object that does not exist or is going, and for a Job or a Pod, which runs only when it is created.
func CanUpdateHook(live object.Object) bool {
	return live != nil && !live.Terminating() && live.GroupKind() != "Job.batch" && live.GroupKind() != "Pod"
}
