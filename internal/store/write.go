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

// Write carries out a Mutation and returns its journal entry. In order, it finds what else the write deletes, checks
// the write against the approved plan, appends the entry, stores it in the history, sends the write, and completes the
// entry. It retries transient faults.
// If it cannot find out whether the write was applied, the error is a
// [*mutation.UnknownOutcomeError]. If the plan does not allow the write, the error is a [*plan.RefusalError].
func (s *Store) Write(ctx context.Context, m mutation.Mutation) (e journal.Entry, err error) {
	s.collectSecrets(m)
	e = journal.NewEntry(m)
	e.Cluster, e.Server = s.Cluster, s.server
	if s.preview != nil && s.preview.IsSimulated(m.Ref) {
		e.BeforeIsSimulated = true
		if !e.IsBookkeeping {
			e.Stored = s.preview.RealVersionOf(m.Ref)
		}
	}
	if s.FindsCascades || s.Guard != nil {
		var retract func()
		e.Cascade, retract = s.cascades.Find(ctx, m)
		defer func() {
			if !e.MayHaveHappened() {
				retract()
			}
		}()
	}
	if err = s.checkPlan(ctx, m, &e); err != nil {
		e.Outcome = journal.Rejected
		if refusal, isRefusal := errors.AsType[*plan.RefusalError](err); isRefusal {
			e.Outcome = journal.Refused
			e.Reason = refusal.Reason
			_ = s.recordRefusal(e) // If the journal cannot be written, it records that error itself.
		}
		return e, err
	}
	e.RBAC = s.readRBAC(ctx, e)
	if err = s.Journal.Append(&e); err != nil {
		e.Outcome = journal.Rejected
		return e, errors.Join(err, s.completeInGuard(e))
	}
	var result mutation.SendResult
	complete, err := s.record(ctx, m, e)
	if err == nil {
		defer func() { complete(e) }()
		result, err = s.send(ctx, m)
	}
	if e.RecordResult(m, result, err); s.ReadOnly && e.MayHaveHappened() && e.ChangesObject() {
		e.PredictionReason = cmp.Or(e.PredictionReason, readonly.PredictionReason)
	}
	s.UnknownTracker.MarkUnknownFields(&e)
	s.Journal.UpdateEntry(e)
	if unsaved := s.completeInGuard(e); unsaved != nil {
		s.Journal.RecordSaveError(unsaved)
	}
	return e, err
}

// record stores a write in the run's history, if it has one. A failure is also kept in the journal, so that it fails the task
// even if the caller carries on.
func (s *Store) record(ctx context.Context, m mutation.Mutation, e journal.Entry) (complete func(journal.Entry), err error) {
	if s.Record == nil {
		return func(journal.Entry) {}, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if complete, err = s.Record(ctx, m, e); err != nil {
		s.Journal.RecordSaveError(err)
	}
	return complete, err
}

func (s *Store) send(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	result, err := s.top.Write(ctx, m)
	switch m.Ref.GroupKind() {
	case object.CRD:
		s.schemas.forget()
	case object.TokenRequest:
		s.Secrets.Add(result.Response.String("status", "token"))
	}
	if !m.IsDeletion() && !m.IsBookkeeping {
		s.cascades.ClearCache()
	}
	return result, s.withReadOnlyHint(err)
}

// DryRun returns what a write would do, as a dry run. It changes nothing and adds no journal entry.
func (s *Store) DryRun(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	s.collectSecrets(m)
	result, err := s.top.DryRun(ctx, m)
	return result, s.withReadOnlyHint(err)
}

func (s *Store) collectSecrets(m mutation.Mutation) {
	body, _ := m.Body.(object.Object)
	s.Secrets.AddFromObjects(m.Live, m.Target, body)
}

// RecordReleaseSummary adds a journal entry that describes a change made through writes that the report does not show. For
// example, a Helm upgrade is shown as one change to the release instead of as writes to its Secrets.
func (s *Store) RecordReleaseSummary(change mutation.Change) error {
	e := journal.Entry{
		IsReleaseSummary: true, Cluster: s.Cluster, Server: s.server,
		Ref: change.Ref, Action: change.Action, IsDeletion: change.After == nil, Before: change.Before,
		ReportDetails: mutation.ReportDetails{Position: math.MaxInt32, Notes: change.Notes},
		Result:        journal.Result{Outcome: journal.Written, After: change.After},
	}
	complete, err := s.record(context.Background(), mutation.Mutation{Ref: change.Ref, Live: change.Before, Target: change.After}, e)
	if err != nil {
		return err
	}
	defer func() { complete(e) }()
	return s.Journal.Append(&e)
}

// Dependants returns every object that owner owns, directly or indirectly, for a caller that is deciding whether to
// delete owner.
func (s *Store) Dependants(ctx context.Context, owner object.Object) *mutation.CascadedDeletions {
	return s.cascades.Dependants(ctx, owner)
}

// CascadeOf returns the other objects that a write would delete, for a caller that is deciding whether to make it.
func (s *Store) CascadeOf(ctx context.Context, m mutation.Mutation) *mutation.CascadedDeletions {
	found, retract := s.cascades.Find(ctx, m)
	retract()
	return found
}

// WithSharedCascadeLists runs work that deletes many objects at once. Under a guard, each deletion lists its object's dependants anew,
// which would take quadratic time. During work, all share the lists that the first one reads.
func (s *Store) WithSharedCascadeLists(work func()) {
	defer s.cascades.ShareLists()()
	work()
}
