// Package undo takes back the writes that a history has recorded. The same code runs twice: with a previewing Store, which
// finds the conflicts and what cannot come back, and then with a Store that writes under the preview's plan.
package undo

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Options select what an undo may do.
type Options struct {
	// Force overwrites later edits. Without it, the real pass fails at a conflict.
	Force bool
	// PruneKinds lists the kinds that hold data and may be deleted all the same.
	PruneKinds []string
	// Timeout applies to each wait for a deletion, and to each hook.
	Timeout time.Duration
	// NoHooks skips the hooks of the undo's Helm operations.
	NoHooks bool
	// RevertRelease runs Helm. Only hawser-helm can supply it.
	RevertRelease ReleaseFunc
	// OnWait, if set, is told what the undo is waiting for.
	OnWait func(string)
}

// Findings is what a pass has found besides its writes. Each string is a line that starts with the name of an object.
type Findings struct {
	Losses    []string // what cannot come back
	Spared    []string // what the runs created, and is left in place
	Conflicts []string // the later changes that the undo overwrites
	// StillBeingDeleted has the objects whose deletion began before the undo, and for which it waits.
	StillBeingDeleted []string
	Releases          []mutation.ReleaseChange
}

// Undo takes back some runs' writes.
type Undo struct {
	Options
	steps       []revert.Step
	losses      []string
	entriesByID map[string][]history.Entry
	current     atomic.Pointer[revert.Step]

	// The preview notes these by object ID, so that the real pass asks for exactly the writes that were previewed.
	leftAlone    sync.Map // the objects that cannot be reverted
	newAddresses sync.Map // the Services whose old addresses are taken
}

// New returns the undo of the given entries, which are in the order in which they were written.
func New(entries []history.Entry, options Options) *Undo {
	u := &Undo{Options: options, entriesByID: map[string][]history.Entry{}}
	u.steps, u.losses = revert.Steps(entries)
	for _, step := range u.steps {
		for _, o := range step.Objects {
			u.entriesByID[o.Ref.ID()] = o.Entries
		}
	}
	return u
}

// pass is one run of an Undo, previewed or real.
type pass struct {
	*Undo
	store *store.Store
	// positions orders the report, and spared has the objects that are not deleted. Both are by object ID.
	positions map[string]int
	spared    map[string]bool
	// deletedUIDs has the objects that the runs deleted, to which other objects may still refer as their owners.
	deletedUIDs map[string]bool

	namespaces sync.Map // the namespaces that are known to exist

	mu        sync.Mutex
	findings  Findings
	live      map[string]object.Object
	lingering []object.Object // the objects that this pass has deleted, and that were not gone at once
}

// Run makes one pass. A preview must come first.
func (u *Undo) Run(ctx context.Context, s *store.Store) (Findings, error) {
	p := &pass{
		Undo: u, store: s, findings: Findings{Losses: slices.Clone(u.losses)},
		positions: map[string]int{}, spared: map[string]bool{}, deletedUIDs: map[string]bool{}, live: map[string]object.Object{},
	}
	err := p.run(ctx)
	for _, lines := range []*[]string{&p.findings.Losses, &p.findings.Spared, &p.findings.Conflicts, &p.findings.StillBeingDeleted} {
		slices.Sort(*lines)
		*lines = slices.Compact(*lines)
	}
	return p.findings, err
}

func (p *pass) run(ctx context.Context) error {
	var all []revert.Object
	for _, step := range p.steps {
		all = append(all, step.Objects...)
	}
	for i, o := range all {
		p.positions[o.Ref.ID()] = i + 1
		for _, e := range o.Entries {
			if e.IsDeletion {
				p.deletedUIDs[e.Before.UID()] = true
			}
		}
	}
	if err := p.read(ctx, all); err != nil {
		return err
	}
	if err := p.awaitRunsDeletions(ctx, all); err != nil {
		return err
	}
	for _, o := range all {
		p.note(&p.findings.Losses, o.Ref, o.Losses(p.liveOf(o))...)
	}
	p.chooseSpared(ctx, all)
	if err := p.noteLeftClaims(ctx, all); err != nil {
		return err
	}
	for _, step := range p.steps {
		p.current.Store(&step)
		revertStep := p.revertPlainStep
		if step.Release != nil {
			revertStep = p.revertRelease
		}
		if err := revertStep(ctx, step); err != nil {
			return err
		}
	}
	return p.awaitOwnDeletions(ctx, func(object.Object) bool { return true })
}

func (p *pass) read(ctx context.Context, objects []revert.Object) error {
	refs := make([]object.Ref, len(objects))
	for i, o := range objects {
		refs[i] = o.Ref
	}
	found, err := p.store.ReadAll(ctx, refs)
	for i, live := range found {
		p.setLive(refs[i], live)
	}
	return err
}

func (p *pass) liveOf(o revert.Object) object.Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.live[o.Ref.ID()]
}

func (p *pass) setLive(ref object.Ref, live object.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.live[ref.ID()] = live
}

// note adds lines about an object or a release to one of the findings.
func (p *pass) note(lines *[]string, subject fmt.Stringer, texts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, text := range texts {
		*lines = append(*lines, subject.String()+": "+text)
	}
}

// noteConflicts records later changes. In the real pass they have been made since the preview, and are an error unless Force
// is set.
func (p *pass) noteConflicts(subject fmt.Stringer, conflicts ...string) error {
	if len(conflicts) > 0 && !p.Force && !p.store.IsPreview() {
		return fmt.Errorf("%s; run the undo again to see the conflict", conflicts[0])
	}
	p.note(&p.findings.Conflicts, subject, conflicts...)
	return nil
}

// leaveAlone records that an object cannot be reverted, and why.
func (p *pass) leaveAlone(ref object.Ref, reason string) {
	p.leftAlone.Store(ref.ID(), true)
	p.note(&p.findings.Losses, ref, reason)
}
