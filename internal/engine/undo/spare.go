package undo

import (
	"context"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
)

// chooseSpared decides which of the objects that the runs created are not deleted: those that pruning would spare for their
// data, and those that Helm would keep.
func (p *pass) chooseSpared(ctx context.Context, all []revert.Object) {
	var doomed, staying []object.Object
	for _, o := range all {
		live := p.liveOf(o)
		isOfRelease := slices.ContainsFunc(o.Entries, func(e history.Entry) bool { return e.IsHelmWrite })
		mayLoseData := object.IsDataBearingKind(o.Ref) && slices.Contains(p.PruneKinds, o.Ref.Kind)
		switch {
		case live == nil || live.IsTerminating() || o.Revert(live).Target != nil:
		case isOfRelease && object.IsKeepPolicy(live.Annotation(object.HelmResourcePolicyAnnotation)) && !mayLoseData:
			p.spare(live, "it has the annotation "+object.HelmResourcePolicyAnnotation)
			staying = append(staying, live)
		default:
			doomed = append(doomed, live)
		}
	}
	for _, kept := range prune.SpareData(ctx, p.store, p.PruneKinds, doomed, staying) {
		p.spare(kept.Object, kept.Reason)
	}
}

func (p *pass) spare(live object.Object, reason string) {
	p.spared[live.Ref().ID()] = true
	p.note(&p.findings.Spared, live.Ref(), reason)
}

// withoutDataLoss returns an update that deletes no claim, unless PruneKinds allows that. A StatefulSet with whenScaled: Delete
// keeps its replicas, because scaling it back down would delete the claims of the replicas that the run added.
func (w *objectWriter) withoutDataLoss(ctx context.Context, m mutation.Mutation) mutation.Mutation {
	if m.Ref.GroupKind() != "StatefulSet.apps" || slices.Contains(w.PruneKinds, object.PersistentVolumeClaim) || changesNothing(m) {
		return m
	}
	claims := w.store.CascadeOf(ctx, m).NonEphemeral()
	if len(claims) == 0 {
		return m
	}
	kept := m.Target.Copy()
	for _, field := range []string{"replicas", "ordinals", "persistentVolumeClaimRetentionPolicy"} {
		if kept.Delete("spec", field); m.Live.Get("spec", field) != nil {
			kept.Set(m.Live.Get("spec", field), "spec", field)
		}
	}
	w.note(&w.findings.Spared, m.Ref, fmt.Sprintf("it keeps its replicas, because %s would go with them; add %s to %s to allow that",
		claims[0].Ref, object.PersistentVolumeClaim, w.store.Advice.OptionName("prune_kinds")))
	return mutation.NewPatchFromDiff(m.Resource, m.Live, kept, m.Live.ResourceVersion(), m.Options)
}
