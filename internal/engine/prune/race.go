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

// Two runs of one set meet at its parent. Each that changed anything ends by writing it, on
// condition that nobody else has. The second to end then has to show that its work still stands.

// Begin records the old and the new members before any is written, so that a run killed halfway
// loses track of nothing.
func (s *Set) Begin(ctx context.Context) error {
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

// Ending is what a run has done with a set.
type Ending struct {
	Members []object.Ref // what the set holds now: applied, spared, or not yet deleted
	Deleted []object.Ref
	Changed bool // whether any object was written
	// Stands, for a run that went well, checks that its objects are still as it left them.
	Stands func() bool
}

// Recorded returns the members that the parent lists.
func (s *Set) Recorded() []object.Ref { return slices.Collect(maps.Values(s.record.members)) }

// End writes the record. If another run has undone this one's work, it records the members of both and fails.
func (s *Set) End(ctx context.Context, e Ending) error {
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
		// What the other run has added, or has listed again, this one would have had to prune.
		differs := !slices.Equal(ours.ids(), s.record.members.ids()) && !slices.Equal(known.ids(), s.record.members.ids())
		if lost = lost || differs || e.Stands == nil || !e.Stands() || s.anyExists(ctx, e.Deleted); lost {
			return s.save(ctx, cmp.Or(s.record.owner, s.options.Owner), s.record.members.with(ours))
		}
		return s.save(ctx, s.record.owner, ours)
	})
	if err == nil && lost && e.Stands != nil {
		return s.raced()
	}
	return err
}

func (s *Set) anyExists(ctx context.Context, refs []object.Ref) bool {
	found, err := s.store.ReadAll(ctx, refs)
	return err != nil || slices.ContainsFunc(found, func(o object.Object) bool { return o != nil && !o.Terminating() })
}

// confirmAlone keeps a run from deleting what another has taken up since this one began.
func (s *Set) confirmAlone(ctx context.Context) error {
	now, err := s.load(ctx)
	if err == nil && now.parent.ResourceVersion() != s.record.parent.ResourceVersion() && !s.endedAlike(now) {
		return s.raced()
	}
	return err
}

// endedAlike recognises the record that a run with the same objects leaves.
func (s *Set) endedAlike(now record) bool { return slices.Equal(now.members.ids(), s.current.ids()) }

func (s *Set) raced() error {
	return fmt.Errorf("another run changed the set %s at the same time, so its objects may be a mix of both; "+
		"none is forgotten, so run this again", s.options.Name)
}
