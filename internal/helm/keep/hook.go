package keep

import (
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Hook says why a hook's delete policy does not apply to the object that has its name, or is "". Such an object
// is updated in place. transient says that the chart wants the hook deleted once it has succeeded.
func Hook(release revision.Release, hook, live object.Object, transient bool) string {
	switch {
	case !CanUpdateHook(live):
		return ""
	case Annotated(live) || Annotated(hook):
		return "it has the annotation " + object.HelmPolicy
	case release.Owns(live) && (!transient || object.HoldsData(live.Ref())): // Helm puts its marks on no hook.
		return "it was an object of the release before it became a hook"
	}
	return ""
}

// CanUpdateHook is false for an object that does not exist or is going, and for a Job or a Pod, which runs only when it is created.
func CanUpdateHook(live object.Object) bool {
	return live != nil && !live.Terminating() && live.GroupKind() != "Job.batch" && live.GroupKind() != "Pod"
}
