package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/object"
)

// prune deletes the recorded members that this run does not define, if all that it does define
// went well. A member stays in the record until it is known to be gone or no longer the set's.
func (r *run) prune(ctx context.Context) error {
	applied := map[string]bool{}
	for _, it := range r.items {
		if it.Err != nil || !it.Started {
			r.Warn(fmt.Sprintf("the set %s was not pruned, because not all of its objects were applied", r.Prune.Name))
			return nil
		}
		// By UID as well, since some kinds are served by two groups.
		applied[it.Ref.ID()], applied[it.Object.UID()] = true, true
	}
	members := map[string]object.Ref{}
	for _, it := range r.items {
		if it.Ref.Name != "" {
			members[it.Ref.ID()] = it.Ref
		}
	}
	dropped, err := r.findDropped(ctx, applied)
	if err != nil {
		return err
	}
	guards := guards{run: r, members: maps.Clone(members), pods: map[string][]object.Object{}}
	var targets []Target
	for _, live := range dropped {
		ref := live.Ref()
		if reason := guards.reasonToSpare(ctx, live); reason != "" {
			r.Warn(fmt.Sprintf("%s has left the set %s but was not pruned: %s", ref, r.Prune.Name, reason))
			members[ref.ID()] = ref
		} else {
			targets = append(targets, Found(live))
		}
	}
	r.pruned = newItems(targets)
	wait := r.Wait
	if wait != nil {
		r.Wait = &Wait{Timeout: wait.Timeout, Interval: wait.Interval, Together: true}
	}
	r.Concurrency = max(r.Concurrency, 2) // They were never written in any order.
	if r.inOrder(ctx, r.pruned, Absent); wait != nil && !r.stopped.Load() {
		r.waitForAll(ctx, r.pruned, Absent)
	}
	for _, it := range r.pruned {
		if it.Err != nil || !it.Started {
			members[it.Ref.ID()] = it.Ref
		}
	}
	if r.DryRun || ctx.Err() != nil {
		return nil
	}
	return r.set.save(ctx, r.client, members)
}

// findDropped reads the recorded members that were not applied, and keeps those that still carry
// this set's label.
func (r *run) findDropped(ctx context.Context, applied map[string]bool) ([]object.Object, error) {
	var refs []object.Ref
	for _, id := range slices.Sorted(maps.Keys(r.set.recorded)) {
		if !applied[id] {
			refs = append(refs, r.set.recorded[id])
		}
	}
	found, err := ReadAll(ctx, r.client, refs)
	if err != nil {
		return nil, fmt.Errorf("cannot prune the set %s: %w", r.Prune.Name, err)
	}
	return slices.DeleteFunc(found, func(live object.Object) bool {
		return live.Label(object.PartOfSet) != r.set.id || applied[live.UID()]
	}), nil
}
