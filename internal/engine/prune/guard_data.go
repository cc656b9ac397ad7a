package prune

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// keepIfHoldsData keeps an object whose deletion would destroy data, unless the user has listed its kind in prune_kinds.
func keepIfHoldsData(f facts, live object.Object) string {
	switch {
	case object.IsDataBearingKind(live.Ref()) && !slices.Contains(f.kinds, live.Kind()):
		return "its data would go with it; " + f.howToAllow(live.Kind())
	case object.DeletesPVCsWithStatefulSet(live) && !slices.Contains(f.kinds, object.PersistentVolumeClaim):
		return "its claims would go with it (whenDeleted: Delete); " + f.howToAllow(object.PersistentVolumeClaim)
	}
	return ""
}

func (f facts) howToAllow(kind string) string {
	return fmt.Sprintf("add %s to %s to allow that", kind, f.advice.OptionName("prune_kinds"))
}
