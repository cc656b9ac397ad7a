package plan

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// isClaimOfTheRun reports whether a write is to a claim that the controller has made for a StatefulSet that the run created.
// A new preview only assumes such a claim. Its name is TEMPLATE-SET-ORDINAL, in which either name may hold dashes.
func (g *Guard) isClaimOfTheRun(e journal.Entry) bool {
	if e.Ref.GroupKind() != object.Claim {
		return false
	}
	claim := mutation.Lost{
		Ref: e.Ref, UID: e.Before.UID(), Created: e.Before.String("metadata", "creationTimestamp"),
		ByController: ownership.MadeByController(e.Before),
	}
	parts := strings.Split(e.Ref.Name, "-")
	for start := 1; start < len(parts)-1; start++ {
		claim.Via = append(claim.Via, object.MustBuiltin("StatefulSet").Ref(e.Ref.Namespace, strings.Join(parts[start:len(parts)-1], "-")))
	}
	return e.Simulated && assume.IsAssumed(e.Before) || g.cameWithTheRun(e, claim)
}
