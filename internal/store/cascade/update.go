package cascade

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// ofUpdate returns the objects that are deleted as a result of a create or an update.
func (f *Finder) ofUpdate(ctx context.Context, m mutation.Mutation) *mutation.CascadedDeletions {
	if m.Live == nil && m.Ref.GroupKind() != statefulSetKind {
		return nil
	}
	after, _ := predict.ObjectAfterWrite(m.Live, m) // If the patch cannot be merged here, the server rejects it too.
	isAbsent := func(owner ownerReference) bool { return f.isAbsent(ctx, owner) }
	if m.Live == nil || after == nil || !causesDeletion(m.Resource, m.Live, after, isAbsent) {
		return f.claimsLostToScaling(ctx, m, after)
	}
	s := f.ownerGraph(ctx, m.Live)
	found := &mutation.CascadedDeletions{}
	orphans := slices.Contains(m.Live.List("metadata", "finalizers"), any(metav1.FinalizerOrphanDependents))
	if dependants := s.cascade(m.Live, !orphans, nil, f.ownerLookup(ctx, s)); dependants != nil {
		found = dependants
	}
	found.Deleted = append(found.Deleted, nodeOf(m.Resource, m.Live).Dependant)
	return found
}

// causesDeletion reports whether an update causes the object to be deleted. That happens when it removes the last finalizer
// from a terminating object, or when it changes the owner references so that no owner exists.
func causesDeletion(resource object.Resource, before, after object.Object, isAbsent func(ownerReference) bool) bool {
	finalizers := func(o object.Object) int { return len(o.List("metadata", "finalizers")) }
	if before.IsTerminating() {
		return finalizers(before) > 0 && finalizers(after) == 0
	}
	owners := nodeOf(resource, after).owners
	return len(owners) > 0 && !slices.Equal(owners, nodeOf(resource, before).owners) &&
		!slices.ContainsFunc(owners, func(owner ownerReference) bool { return !isAbsent(owner) })
}

// isAbsent reports whether a read proves that an owner does not exist. An owner of an unserved kind is not absent, and
// the garbage collector leaves its dependants alone too.
func (f *Finder) isAbsent(ctx context.Context, owner ownerReference) bool {
	live, err := f.readOwner(ctx, owner)
	return err == nil && live.UID() != owner.uid
}
