package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/engine/schedule"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
	"github.com/hawser-k8s/hawser/internal/store"
)

// pendingWrite is an object of a step, with the state that decides its place in the order.
type pendingWrite struct {
	revert.Object
	state      object.Object // the object as it will be written or, for a deletion, as it is
	isDeletion bool
}

// revertPlainStep reverts objects outside a Helm operation. It leaves out those that the undo's own Helm operations have just
// run as hooks.
func (p *pass) revertPlainStep(ctx context.Context, step revert.Step) error {
	objects := step.Objects
	if slices.ContainsFunc(objects, revert.Object.IsHook) {
		hasRun := map[string]bool{}
		for _, e := range p.store.Journal.Entries() {
			hasRun[e.Ref.ID()] = hasRun[e.Ref.ID()] || e.HookEvents != "" && e.MayHaveHappened()
		}
		objects = slices.DeleteFunc(slices.Clone(objects), func(o revert.Object) bool { return hasRun[o.Ref.ID()] })
	}
	return p.revertObjects(ctx, objects, false)
}

func (p *pass) revertObjects(ctx context.Context, objects []revert.Object, isOfRelease bool) error {
	var writes []pendingWrite
	for _, o := range objects {
		w := pendingWrite{Object: o, state: o.Revert(p.liveOf(o)).Target}
		if w.state == nil {
			w.state, w.isDeletion = p.liveOf(o), true
		}
		writes = append(writes, w)
	}
	for _, batch := range inBatches(writes) {
		var err error
		p.store.WithSharedCascadeLists(func() { err = p.revertBatch(ctx, batch, isOfRelease) })
		if err == nil {
			// An operator must still be running in order to remove its finalizers, and a later batch may delete it.
			err = p.awaitOwnDeletions(ctx, isCustomResource)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) revertBatch(ctx context.Context, batch []pendingWrite, isOfRelease bool) error {
	failures := make([]error, len(batch))
	sequences := make([][]int, len(batch))
	for i := range batch {
		sequences[i] = []int{i}
	}
	schedule.RunSequencesConcurrently(sequences, reconcile.DefaultConcurrency, func(i int, final bool) (again bool) {
		w := objectWriter{pass: p, object: batch[i].Object, isOfRelease: isOfRelease}
		err := w.revert(ctx)
		if !final && store.IsRejectedByValidation(err) {
			return true
		}
		if err = w.tolerateRejection(ctx, err); err != nil && ctx.Err() == nil {
			failures[i] = fmt.Errorf("%s: %w", batch[i].Ref, err)
		}
		return false
	})
	return errors.Join(append(failures, context.Cause(ctx))...)
}

// inBatches splits the writes of a step into batches that can be written concurrently. A few writes keep their order, which is
// the reverse of the run's. Of many, the deletions come last, as in an upgrade.
func inBatches(writes []pendingWrite) (batches [][]pendingWrite) {
	isMany := len(writes) > schedule.MaxObjectsWrittenSequentially
	if isMany {
		deletions := slices.DeleteFunc(slices.Clone(writes), func(w pendingWrite) bool { return !w.isDeletion })
		writes = append(slices.DeleteFunc(slices.Clone(writes), func(w pendingWrite) bool { return w.isDeletion }), deletions...)
	}
	for len(writes) > 0 {
		end := slices.IndexFunc(writes, func(w pendingWrite) bool { return w.isDeletion != writes[0].isDeletion })
		if end < 0 {
			end = len(writes)
		}
		for _, generation := range byOwnership(writes[:end]) {
			entries := make([]schedule.Entry, len(generation))
			for i, w := range generation {
				entries[i] = schedule.Entry{Ref: w.Ref, Served: true, Definition: w.state}
			}
			for _, indexes := range schedule.OrderedBatches(entries, schedule.OrderConstraints{Deleting: generation[0].isDeletion}) {
				batch := make([]pendingWrite, len(indexes))
				for i, index := range indexes {
					batch[i] = generation[index]
				}
				batches = append(batches, batch)
			}
		}
		writes = writes[end:]
	}
	return batches
}

// byOwnership splits writes that are all deletions, or none, so that an owner is made before its dependants and deleted after
// them. A dependant needs its owner's new UID, and is garbage collected at any moment once its owner is gone.
func byOwnership(writes []pendingWrite) (generations [][]pendingWrite) {
	isDeletion := writes[0].isDeletion
	for len(writes) > 0 {
		waiting := map[string]bool{}
		for _, w := range writes {
			waiting[w.state.UID()] = true
		}
		var owners, dependants []pendingWrite
		for _, w := range writes {
			isWaiting := func(owner object.Object) bool { return waiting[owner.String("uid")] }
			if slices.ContainsFunc(w.state.MapsAt("metadata", "ownerReferences"), isWaiting) {
				dependants = append(dependants, w)
			} else {
				owners = append(owners, w)
			}
		}
		if len(owners) == 0 { // The objects own each other.
			owners, dependants = dependants, nil
		}
		generations, writes = append(generations, owners), dependants
	}
	if isDeletion {
		slices.Reverse(generations)
	}
	return generations
}
