package store

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/store/readonly"
)

// Write carries out a Mutation, and returns its entry in the journal. It finds the cascade, asks the
// guard, appends the entry, sends the write and completes the entry, in that order. It absorbs the
// faults that pass, and learns what became of a lost answer; where it cannot, the error is a
// [*mutation.DoubtError]. The guard's error is a [*plan.Refusal].
func (s *Store) Write(ctx context.Context, m mutation.Mutation) (e journal.Entry, err error) {
	s.learn(m)
	e = journal.Begin(m)
	e.Cluster, e.Server = s.Cluster, s.server
	if s.preview != nil && s.preview.Simulates(m.Ref) {
		e.Simulated = true
		if !e.Record {
			e.Stored = s.preview.Stored(m.Ref)
		}
	}
	if s.FindsCascades || s.Guard != nil {
		var retract func()
		e.Cascade, retract = s.cascades.Find(ctx, m)
		defer func() {
			if !e.Happened() {
				retract()
			}
		}()
	}
	if err = s.admit(ctx, m, &e); err != nil {
		e.Outcome = journal.Rejected
		if refusal, isRefusal := errors.AsType[*plan.Refusal](err); isRefusal {
			e.Outcome = journal.Refused
			e.Reason = refusal.Reason
			_ = s.noteRefusal(e) // The journal keeps its own failure.
		}
		return e, err
	}
	e.RBAC = s.readRBAC(ctx, e)
	if err = s.Journal.Append(&e); err != nil {
		e.Outcome = journal.Rejected
		return e, errors.Join(err, s.tellGuard(e))
	}
	outcome, err := s.send(ctx, m)
	if e.Complete(m, outcome, err); s.ReadOnly && e.Happened() && e.Changes() {
		e.Predicted = cmp.Or(e.Predicted, readonly.Reason)
	}
	s.Unknown.Annotate(&e)
	s.Journal.Complete(e)
	if unsaved := s.tellGuard(e); unsaved != nil {
		s.Journal.Fail(unsaved)
	}
	return e, err
}

func (s *Store) send(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	outcome, err := s.top.Write(ctx, m)
	switch m.Ref.GroupKind() {
	case object.CRD:
		s.schemas.forget()
	case object.TokenRequest:
		s.Secrets.Add(outcome.Answer.String("status", "token"))
	}
	if !m.Removes() && !m.Record {
		s.cascades.Forget()
	}
	return outcome, s.withReadOnlyHint(err)
}

// Try returns what a write would do. It changes nothing, and leaves no entry.
func (s *Store) Try(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	s.learn(m)
	outcome, err := s.top.Try(ctx, m)
	return outcome, s.withReadOnlyHint(err)
}

func (s *Store) learn(m mutation.Mutation) {
	body, _ := m.Body.(object.Object)
	s.Secrets.Learn(m.Live, m.Target, body)
}

// Summarise adds to the journal a change that stands for writes which are no change by themselves, such
// as the record of a Helm revision.
func (s *Store) Summarise(change mutation.Change) error {
	return s.Journal.Append(&journal.Entry{
		Summary: true, Cluster: s.Cluster, Server: s.server,
		Ref: change.Ref, Action: change.Action, Removes: change.After == nil, Before: change.Before,
		Display: mutation.Display{Position: math.MaxInt32, Notes: change.Notes},
		Result:  journal.Result{Outcome: journal.Written, After: change.After},
	})
}

// Dependants returns all that an object owns, for a writer that is deciding whether to delete it.
func (s *Store) Dependants(ctx context.Context, owner object.Object) *mutation.Cascade {
	return s.cascades.Dependants(ctx, owner)
}
