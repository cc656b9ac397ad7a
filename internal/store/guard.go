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

// admit checks a write against the approved plan. Three kinds of write are absent from a plan and still allowed: an
// update that changes nothing, a write that the server rejects anyway, and a rescue that restores an object. So before
// the guard's refusal is final, a dry run shows whether the write is one of these.
func (s *Store) admit(ctx context.Context, m mutation.Mutation, e *journal.Entry) error {
	if s.Guard == nil {
		return nil
	}
	err := s.Guard.Admit(e)
	refusal, isRefusal := errors.AsType[*plan.Refusal](err)
	if !isRefusal || m.Removes() || m.Record || !m.Resource.Readable() {
		return err
	}
	answer, err := s.top.Try(ctx, m)
	switch {
	case err == nil:
		return s.Guard.AdmitByAnswer(e, answer, refusal)
	case standsInsteadOf(refusal, m, err):
		return err
	}
	return refusal
}

// standsInsteadOf reports whether the caller gets the server's rejection of a write instead of the guard's refusal.
// That is right when the caller can react to the rejection, by reading again or by recreating the object, and when the
// playbook may expect the write to fail.
func standsInsteadOf(refusal *plan.Refusal, m mutation.Mutation, rejection error) bool {
	hasAnotherWay := apierrors.IsInvalid(rejection) || apierrors.IsUnsupportedMediaType(rejection) || IsWriteConflict(rejection)
	// Another fork may have created the object since it was read. That does not apply to generateName, which is never
	// read first.
	lostARace := apierrors.IsAlreadyExists(rejection) && m.Target.String("metadata", "generateName") == ""
	return m.Live != nil && hasAnotherWay || lostARace ||
		refusal.Cause == plan.Unplanned && (Rejected(rejection) || apierrors.IsNotFound(rejection))
}

func (s *Store) noteRefusal(e journal.Entry) error {
	return errors.Join(s.tellGuard(e), s.Journal.Append(&e))
}

func (s *Store) tellGuard(e journal.Entry) error {
	if s.Guard == nil {
		return nil
	}
	return s.Guard.Complete(e)
}

// Permits reports whether the approved plan has this action for the object. Without a plan, it is always true.
func (s *Store) Permits(ref object.Ref, action mutation.Action) bool {
	return s.Guard == nil || s.Guard.Permits(ref, action)
}

// CreatedByRun reports whether this run created the object. It is only known when the run applies a plan.
func (s *Store) CreatedByRun(ref object.Ref) bool { return s.Guard != nil && s.Guard.Created(ref) }

// Rehearse checks some work against the approved plan by previewing it first. It is for work that must not be refused
// halfway, such as a Helm upgrade. It returns an error if the guard refused a write, or if an outage cut the preview
// short. Other errors are left for the real attempt to report. Without a plan it does nothing.
func (s *Store) Rehearse(work func(*Store) error) error {
	if s.Guard == nil || s.rehearse {
		return nil
	}
	dry := s.Preflight()
	dry.Options = Options{Guard: s.Guard.Rehearsal(), Journal: &journal.Log{}, Cluster: s.Cluster}
	dry.server, dry.rehearse = s.server, true
	outages := s.client.Outages()
	failure := work(dry)
	var refusal error
	for _, e := range dry.Journal.Entries() {
		if e.Outcome == journal.Refused {
			refusal = cmp.Or(failure, fmt.Errorf("%s: %w", e.Ref, &plan.Refusal{Reason: e.Reason}))
			_ = s.noteRefusal(e) // If the journal cannot be written, it records that error itself.
		}
	}
	if refusal == nil && s.client.Outages() > outages {
		return failure
	}
	return refusal
}

// awaitingDeletions is the Store's layer for a plan that deletes an object and then creates it again. The deleted
// object may linger on its finalizers, so reads wait until it is gone.
type awaitingDeletions struct {
	preview.Cluster
	guard *plan.Guard
}

// Get reads an object. If this run has deleted the object and the plan creates it again, Get waits until the deletion
// has finished.
func (a awaitingDeletions) Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error) {
	const patience, pause = 5 * time.Minute, 250 * time.Millisecond
	for start := time.Now(); ; {
		live, err := a.Cluster.Get(ctx, resource, query)
		switch {
		case err != nil || live == nil || !a.guard.AwaitsEnd(live):
			return live, err
		case time.Since(start) > patience:
			return nil, fmt.Errorf("this run has deleted it to create it again, but it is still there after %v; its finalizers are %v",
				patience, live.List("metadata", "finalizers"))
		case !cluster.Sleep(ctx, pause):
			return nil, context.Cause(ctx)
		}
	}
}
