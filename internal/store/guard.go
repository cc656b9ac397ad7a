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

// admit asks the guard about a write. A plan lacks the updates that change nothing and the writes that
// the server rejects, and a rescue may put an object back. Only a dry run tells those from the rest.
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

// standsInsteadOf reports whether the server's rejection of a write is reported in place of the guard's
// refusal. The writer may then read again or take another way, or the playbook may expect the failure.
func standsInsteadOf(refusal *plan.Refusal, m mutation.Mutation, rejection error) bool {
	hasAnotherWay := apierrors.IsInvalid(rejection) || apierrors.IsUnsupportedMediaType(rejection) || IsWriteConflict(rejection)
	// Another fork may have created the object since it was read. A generated name is not read again.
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

// Permits reports whether the approved plan, if there is one, has an action for an object.
func (s *Store) Permits(ref object.Ref, action mutation.Action) bool {
	return s.Guard == nil || s.Guard.Permits(ref, action)
}

// CreatedByRun reports whether a run under a plan has created an object.
func (s *Store) CreatedByRun(ref object.Ref) bool { return s.Guard != nil && s.Guard.Created(ref) }

// Rehearse previews some work under the guard, for work that must not be refused halfway. It returns
// an error if the guard refused a write, or if a fault kept the work from being checked to its end.
// Any other failure is left for the real attempt to report. Without a guard it does nothing.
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
			_ = s.noteRefusal(e) // The journal keeps its own failure.
		}
	}
	if refusal == nil && s.client.Outages() > outages {
		return failure
	}
	return refusal
}

// awaitingDeletions is the layer that lets a planned creation follow the run's own deletion of the same name.
type awaitingDeletions struct {
	preview.Cluster
	guard *plan.Guard
}

// Get returns once the object that it finds is not one whose end the task must wait for.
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
