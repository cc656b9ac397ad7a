package prune

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// This file detects two concurrent runs of the same set. Every run that changed something ends by updating the parent
// ConfigMap with a resourceVersion precondition. The run that ends second gets a conflict, and must then check that its
// objects are still as it left them.

// RecordNewMembers adds the new members to the set's record before any of them is written, so that a run that is killed
// halfway leaves no object untracked.
func (s *Set) RecordNewMembers(ctx context.Context) error {
	return s.store.Retry(ctx, store.IsWriteConflict, func(first bool) (err error) {
		if !first {
			if s.record, err = s.load(ctx); err != nil {
				return err
			}
		}
		owner, err := s.owner()
		both := s.record.members.with(s.current)
		if err != nil || owner == s.record.owner && maps.Equal(both, s.record.members) {
			return err
		}
		return s.save(ctx, owner, both)
	})
}

// RunResult describes what a run has done to a set, for Set.RecordFinalMembers.
type RunResult struct {
	Members []object.Ref // the members now: applied, kept, or not yet deleted
	Deleted []object.Ref
	Changed bool // whether any object was written
	// IsStillApplied is set if the run succeeded. It reports whether the run's objects are still as the run left them.
	IsStillApplied func() bool
}

// RecordedMembers returns the members that the parent ConfigMap lists.
func (s *Set) RecordedMembers() []object.Ref { return slices.Collect(maps.Values(s.record.members)) }

// RecordFinalMembers saves the set's final members. If a concurrent run has undone this run's work, it saves the
// members of both runs and returns an error.
func (s *Set) RecordFinalMembers(ctx context.Context, e RunResult) error {
	ours := membersOf(e.Members)
	known := s.record.members
	if !e.Changed && maps.Equal(ours, known) {
		return nil
	}
	lost := false
	err := s.store.Retry(ctx, store.IsWriteConflict, func(first bool) (err error) {
		if first {
			return s.save(ctx, s.record.owner, ours)
		}
		if s.record, err = s.load(ctx); err != nil {
			return err
		}
		// If the other run recorded different members, it has added objects that this run should have pruned.
		differs := !slices.Equal(ours.ids(), s.record.members.ids()) && !slices.Equal(known.ids(), s.record.members.ids())
		if lost = lost || differs || e.IsStillApplied == nil || !e.IsStillApplied() || s.anyExists(ctx, e.Deleted); lost {
			return s.save(ctx, cmp.Or(s.record.owner, s.options.Owner), s.record.members.with(ours))
		}
		return s.save(ctx, s.record.owner, ours)
	})
	if err == nil && lost && e.IsStillApplied != nil {
		return s.concurrentRunError()
	}
	return err
}

func (s *Set) anyExists(ctx context.Context, refs []object.Ref) bool {
	found, err := s.store.ReadAll(ctx, refs)
	return err != nil || slices.ContainsFunc(found, func(o object.Object) bool { return o != nil && !o.IsTerminating() })
}

// checkNoConcurrentRun fails if another run has changed the set since this run began, because that run may need the objects
// that are about to be pruned.
func (s *Set) checkNoConcurrentRun(ctx context.Context) error {
	now, err := s.load(ctx)
	if err == nil && now.parent.ResourceVersion() != s.record.parent.ResourceVersion() && !s.hasSameMembers(now) {
		return s.concurrentRunError()
	}
	return err
}

// hasSameMembers reports whether a record lists exactly the members that this run defines.
func (s *Set) hasSameMembers(now record) bool {
	return slices.Equal(now.members.ids(), s.current.ids())
}

func (s *Set) concurrentRunError() error {
	return fmt.Errorf("another run changed the set %s at the same time, so its objects may be a mix of both; "+
		"none is forgotten, so run this again", s.options.Name)
}
