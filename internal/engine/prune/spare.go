package prune

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// ObjectsSparedForData returns those of the candidates for deletion that pruning would keep because data would go with them, for a caller
// that deletes objects outside a set. kinds are the DataBearingKinds that may be deleted, and staying are objects that the caller
// keeps for reasons of its own.
func ObjectsSparedForData(ctx context.Context, s *store.Store, kinds []string, candidates, staying []object.Object) []KeptObject {
	f := facts{kinds: kinds, kept: staying, advice: s.Advice, keptAre: "left in place"}
	f.listClaims = listerOf(ctx, s, object.PersistentVolumeClaim, true)
	f.dependants = func(owner object.Object) *mutation.CascadedDeletions { return s.Dependants(ctx, owner) }
	var kept []KeptObject
	s.WithSharedCascadeLists(func() {
		kept = chooseBy(f, candidates, []guard{keepIfHoldsData, keepIfOwnsClaims}, keepIfContainsMember).Keep
	})
	return kept
}
