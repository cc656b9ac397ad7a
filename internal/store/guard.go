package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// checkPlan checks a write against the approved plan. Three kinds of write are absent from a plan and still allowed: an
// update that changes nothing, a write that the server rejects anyway, and a rescue that restores an object. So before
// the guard's refusal is final, a dry run shows whether the write is one of these.
func (s *Store) checkPlan(ctx context.Context, m mutation.Mutation, e *journal.Entry) error {
	if s.Guard == nil {
		return nil
	}
	err := s.Guard.CheckWrite(e)
	refusal, isRefusal := errors.AsType[*plan.RefusalError](err)
	if !isRefusal || m.IsDeletion() || m.IsBookkeeping || !m.Resource.SupportsGet() {
		return err
	}
	result, err := s.top.DryRun(ctx, m)
	switch {
	case err == nil:
		return s.Guard.RecheckAfterDryRun(e, result, refusal)
	case prefersServerError(refusal, m, err):
		return err
	}
	return refusal
}

// prefersServerError reports whether the caller gets the server's rejection of a write instead of the guard's refusal.
// That is right when the caller can react to the rejection, by reading again or by recreating the object, and when the
// playbook may expect the write to fail.
func prefersServerError(refusal *plan.RefusalError, m mutation.Mutation, rejection error) bool {
	hasAnotherWay := apierrors.IsInvalid(rejection) || apierrors.IsUnsupportedMediaType(rejection) || IsWriteConflict(rejection)
	// Another fork may have created the object since it was read. That does not apply to generateName, which is never
	// read first.
	lostARace := apierrors.IsAlreadyExists(rejection) && m.Target.String("metadata", "generateName") == ""
	return m.Live != nil && hasAnotherWay || lostARace ||
		refusal.Cause == plan.Unplanned && (IsRejectedByValidation(rejection) || apierrors.IsNotFound(rejection))
}

func (s *Store) recordRefusal(e journal.Entry) error {
	return errors.Join(s.completeInGuard(e), s.Journal.Append(&e))
}

func (s *Store) completeInGuard(e journal.Entry) error {
	if s.Guard == nil {
		return nil
	}
	return s.Guard.RecordResult(e)
}

// PlanAllows reports whether the approved plan has this action for the object. Without a plan, it is always true.
func (s *Store) PlanAllows(ref object.Ref, action mutation.Action) bool {
	return s.Guard == nil || s.Guard.HasPlannedAction(ref, action)
}

// CreatedByRun reports whether this run created the object. It is only known when the run applies a plan.
func (s *Store) CreatedByRun(ref object.Ref) bool {
	return s.Guard != nil && s.Guard.WasCreatedByRun(ref)
}

// CheckAgainstPlan checks some work against the approved plan by previewing it first. It is for work that must not be
// refused halfway, such as a Helm upgrade. It returns an error if the guard refused a write, or if an outage cut the
// preview short. Other errors are left for the real attempt to report. Without a plan it does nothing.
func (s *Store) CheckAgainstPlan(work func(*Store) error) error {
	if s.Guard == nil || s.isPlanCheck {
		return nil
	}
	dry := s.PreflightStore()
	dry.Options = Options{Guard: s.Guard.CopyForDryRun(), Journal: &journal.Log{}, Cluster: s.Cluster}
	dry.server, dry.isPlanCheck = s.server, true
	outages := s.client.AbandonedRequestCount()
	failure := work(dry)
	var refusal error
	for _, e := range dry.Journal.Entries() {
		if e.Outcome == journal.Refused {
			refusal = cmp.Or(failure, fmt.Errorf("%s: %w", e.Ref, &plan.RefusalError{Reason: e.Reason}))
			_ = s.recordRefusal(e) // If the journal cannot be written, it records that error itself.
		}
	}
	if refusal == nil && s.client.AbandonedRequestCount() > outages {
		return failure
	}
	return refusal
}

// deletionWaiter is the Store's layer for a plan that deletes an object and then creates it again. The deleted
// object may linger on its finalizers, so reads wait until it is gone.
type deletionWaiter struct {
	preview.Cluster
	guard *plan.Guard
}

// Get reads an object. If this run has deleted the object and the plan creates it again, Get waits until the deletion
// has finished.
func (a deletionWaiter) Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error) {
	const patience, pause = 5 * time.Minute, 250 * time.Millisecond
	for start := time.Now(); ; {
		live, err := a.Cluster.Get(ctx, resource, query)
		switch {
		case err != nil || live == nil || !a.guard.MustWaitForDeletion(live):
			return live, err
		case time.Since(start) > patience:
			return nil, fmt.Errorf("this run has deleted it to create it again, but it is still there after %v; its finalizers are %v",
				patience, live.List("metadata", "finalizers"))
		case !cluster.Sleep(ctx, pause):
			return nil, context.Cause(ctx)
		}
	}
}
