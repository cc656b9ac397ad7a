package prune

import (
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// keepIfControllerCreated keeps an object that a controller created under a former member's name, and that only
// inherited the set's label. If the set had written the object, managedFields would attribute the label to the set's
// field manager.
func keepIfControllerCreated(f facts, live object.Object) string {
	hasController := ownership.HasControllerOwner(live)
	for _, manager := range ownership.ManagersOf(live, "metadata", "labels", object.ApplySetPartOfLabel) {
		ours := manager.Name == cluster.FieldManager || manager.Name == f.manager
		if ours || manager.UsedServerSideApply && !hasController {
			return ""
		}
	}
	if hasController || live.GroupKind() == "Endpoints" {
		return "a controller made it, and it only inherited the set's label"
	}
	return ""
}
