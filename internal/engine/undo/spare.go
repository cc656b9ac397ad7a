package undo

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
	"github.com/hawser-k8s/hawser/internal/store/cascade"
)

// chooseSpared decides which of the objects that the runs created are not deleted: those that pruning would spare for their
// data, those that Helm would keep, and those that would take an older object with them.
func (p *pass) chooseSpared(ctx context.Context, all []revert.Object) {
	var doomed, staying []object.Object
	targets := map[string]object.Object{}
	for _, o := range all {
		live := p.liveOf(o)
		targets[o.Ref.ID()] = o.Revert(live).Target
		isOfRelease := slices.ContainsFunc(o.Entries, func(e history.Entry) bool { return e.IsHelmWrite })
		mayLoseData := object.IsDataBearingKind(o.Ref) && slices.Contains(p.PruneKinds, o.Ref.Kind)
		switch {
		case live == nil || live.IsTerminating() || targets[o.Ref.ID()] != nil:
		case isOfRelease && object.IsKeepPolicy(live.Annotation(object.HelmResourcePolicyAnnotation)) && !mayLoseData:
			p.spare(live, "it has the annotation "+object.HelmResourcePolicyAnnotation)
			staying = append(staying, live)
		default:
			doomed = append(doomed, live)
		}
	}
	p.store.WithSharedCascadeLists(func() {
		doomed = slices.DeleteFunc(doomed, func(live object.Object) bool {
			adopted, isOwner := p.findAdopted(ctx, live, targets)
			if isOwner {
				p.spare(live, fmt.Sprintf("it has become the owner of %s, which is older and would be deleted with it", adopted))
				staying = append(staying, live)
			}
			return isOwner
		})
	})
	for _, kept := range prune.ObjectsSparedForData(ctx, p.store, p.PruneKinds, doomed, staying) {
		p.spare(kept.Object, kept.Reason)
	}
}

// findAdopted returns an object that an owner has adopted, and that the undo neither deletes nor takes from that owner. targets has
// the state that the undo gives each of its objects, by ID.
func (p *pass) findAdopted(ctx context.Context, owner object.Object, targets map[string]object.Object) (object.Ref, bool) {
	for _, older := range revert.AdoptedDependants(owner, p.store.Dependants(ctx, owner)) {
		isFreed := func(ref object.Ref) bool {
			target, isReverted := targets[ref.ID()]
			live := p.liveOf(revert.Object{Ref: ref})
			return isReverted && target != nil && live.IsOwnedBy(owner.UID()) && !target.IsOwnedBy(owner.UID())
		}
		target, isReverted := targets[older.ID()]
		if isDeleted := isReverted && target == nil; !isDeleted && !isFreed(older.Ref) && !slices.ContainsFunc(older.Owners, isFreed) {
			return older.Ref, true
		}
	}
	return object.Ref{}, false
}

func (p *pass) spare(live object.Object, reason string) {
	p.spared[live.Ref().ID()] = true
	p.note(&p.findings.Spared, live.Ref(), reason)
}

// noteLeftClaims names the claims that Kubernetes has made for the replicas that the runs added to a StatefulSet, and keeps.
func (p *pass) noteLeftClaims(ctx context.Context, all []revert.Object) error {
	claims := map[string][]object.Object{} // by namespace
	for _, o := range all {
		set := p.liveOf(o)
		if set.GroupKind() != "StatefulSet.apps" || len(set.List("spec", "volumeClaimTemplates")) == 0 || p.spared[o.Ref.ID()] {
			continue
		}
		if _, isListed := claims[o.Ref.Namespace]; !isListed {
			found, err := p.store.Find(ctx, object.MustBuiltinResource(object.PersistentVolumeClaim),
				cluster.Query{Namespace: o.Ref.Namespace})
			if claims[o.Ref.Namespace] = found; err != nil && !apierrors.IsForbidden(err) {
				return err
			}
		}
		// The times have whole seconds, and the clock's offset is known to half a second.
		since, target := o.Entries[0].Stored.Add(-time.Second).UTC().Format(time.RFC3339), o.Revert(set).Target
		for _, claim := range claims[o.Ref.Namespace] {
			_, isOfRuns := p.entriesByID[claim.Ref().ID()]
			if !isOfRuns && claim.String("metadata", "creationTimestamp") >= since && cascade.IsRetainedClaim(claim.Ref(), set, target) {
				p.note(&p.findings.Spared, claim.Ref(), fmt.Sprintf("it was made for %s; delete it if its data is not needed", o.Ref))
			}
		}
	}
	return nil
}

// spareClaims changes an object's next states in place, so that they delete no claim unless PruneKinds allows that. A StatefulSet
// with whenScaled: Delete keeps its replicas, because scaling it back down would delete the claims of those that the run added.
func (w *objectWriter) spareClaims(ctx context.Context, live, wanted, target object.Object) {
	if live.GroupKind() != "StatefulSet.apps" || slices.Contains(w.PruneKinds, object.PersistentVolumeClaim) {
		return
	}
	m := mutation.NewPatchFromDiff(w.resource, live, wanted, live.ResourceVersion(), w.options(target))
	if changesNothing(m) {
		return
	}
	claims := w.store.CascadeOf(ctx, m).NonEphemeral()
	if len(claims) == 0 {
		return
	}
	for _, state := range []object.Object{wanted, target} {
		for _, field := range []string{"replicas", "ordinals", "persistentVolumeClaimRetentionPolicy"} {
			if state.Delete("spec", field); live.Get("spec", field) != nil {
				state.Set(live.Get("spec", field), "spec", field)
			}
		}
	}
	w.note(&w.findings.Spared, m.Ref, fmt.Sprintf("it keeps its replicas, because %s would go with them; add %s to %s to allow that",
		claims[0].Ref, object.PersistentVolumeClaim, w.store.Advice.OptionName("prune_kinds")))
}
