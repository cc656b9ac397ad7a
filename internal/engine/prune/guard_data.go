package prune

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// keepIfHoldsData keeps an object whose deletion would destroy data, unless the user has listed its kind in prune_kinds.
func keepIfHoldsData(f facts, live object.Object) string {
	switch {
	case object.HoldsData(live.Ref()) && !slices.Contains(f.kinds, live.Kind()):
		return fmt.Sprintf("its data would go with it; add %s to prune_kinds to allow that", live.Kind())
	case object.DeletesClaims(live) && !slices.Contains(f.kinds, object.Claim):
		return fmt.Sprintf("its claims would go with it (whenDeleted: Delete); add %s to prune_kinds to allow that", object.Claim)
	}
	return ""
}
