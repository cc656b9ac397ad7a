package cascade

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// ofUpdate returns what a creation or an update destroys.
func (f *Finder) ofUpdate(ctx context.Context, m mutation.Mutation) *mutation.Cascade {
	if m.Live == nil && m.Ref.GroupKind() != statefulSetKind {
		return nil
	}
	after, _ := predict.Outcome(m.Live, m) // The server refuses a patch that does not merge here.
	isAbsent := func(owner ownerReference) bool { return f.isAbsent(ctx, owner) }
	if m.Live == nil || after == nil || !endsObject(m.Resource, m.Live, after, isAbsent) {
		return f.scaledAway(ctx, m, after)
	}
	s := f.survey(ctx, m.Live)
	found := &mutation.Cascade{}
	orphans := slices.Contains(m.Live.List("metadata", "finalizers"), any(metav1.FinalizerOrphanDependents))
	if dependants := s.cascade(m.Live, !orphans, nil, f.ownerLookup(ctx, s)); dependants != nil {
		found = dependants
	}
	found.Lost = append(found.Lost, itemOf(m.Resource, m.Live).Lost)
	return found
}

// endsObject reports whether an update leads to its object's deletion: it takes the last finalizer off an
// object that is being deleted, or it leaves the object with owners of which none exists.
func endsObject(resource object.Resource, before, after object.Object, isAbsent func(ownerReference) bool) bool {
	finalizers := func(o object.Object) int { return len(o.List("metadata", "finalizers")) }
	if before.Terminating() {
		return finalizers(before) > 0 && finalizers(after) == 0
	}
	owners := itemOf(resource, after).owners
	return len(owners) > 0 && !slices.Equal(owners, itemOf(resource, before).owners) &&
		!slices.ContainsFunc(owners, func(owner ownerReference) bool { return !isAbsent(owner) })
}

// isAbsent is true only with evidence. The garbage collector also leaves alone an owner of a kind that is not served.
func (f *Finder) isAbsent(ctx context.Context, owner ownerReference) bool {
	live, err := f.readOwner(ctx, owner)
	return err == nil && live.UID() != owner.uid
}
