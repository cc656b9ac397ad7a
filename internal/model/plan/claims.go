package plan

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// isClaimOfNewStatefulSet reports whether a write is to a PersistentVolumeClaim that Kubernetes created for a
// StatefulSet which this run created. In a preview such a claim is only simulated. Its name is
// TEMPLATE-STATEFULSET-ORDINAL, and both names may contain dashes, so every possible StatefulSet name is tried.
func (g *Guard) isClaimOfNewStatefulSet(e journal.Entry) bool {
	if e.Ref.GroupKind() != object.PersistentVolumeClaim {
		return false
	}
	claim := mutation.Dependant{
		Ref: e.Ref, UID: e.Before.UID(), Created: e.Before.String("metadata", "creationTimestamp"),
		CreatedByController: ownership.IsCreatedByController(e.Before),
	}
	parts := strings.Split(e.Ref.Name, "-")
	for start := 1; start < len(parts)-1; start++ {
		name := strings.Join(parts[start:len(parts)-1], "-")
		claim.Owners = append(claim.Owners, object.MustBuiltinResource("StatefulSet").RefTo(e.Ref.Namespace, name))
	}
	return e.BeforeIsSimulated && assume.IsAssumed(e.Before) || g.wasCreatedDuringRun(e, claim)
}
