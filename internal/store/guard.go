package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Approver knows what a plan allows.
type Approver interface {
	// Admit returns why a write may not be sent, or nil.
	Admit(mutation.Mutation) error
	// Permits reports whether the plan has an action for an object.
	Permits(object.Ref, mutation.Action) bool
}

// ErrNotApproved is inside the error for a write that the plan lacks.
var ErrNotApproved = errors.New("make a new plan")

// NotApproved reports whether an error is a guard's refusal. It goes by the text, which is all that Helm keeps.
func NotApproved(err error) bool {
	return err != nil && strings.Contains(err.Error(), ErrNotApproved.Error())
}

// Guarded returns a Store that refuses, before it is sent, a write that a plan did not show.
func (s *Store) Guarded(approver Approver) *Store {
	guarded := s.with(guard{s.top, approver})
	guarded.approver = approver
	return guarded
}

// Rehearsal returns a guarded Store's Preflight under the same guard, for work that must not be
// refused halfway. It is nil for a Store with no guard.
func (s *Store) Rehearsal() *Store {
	if s.approver == nil {
		return nil
	}
	preflight := s.Preflight()
	preflight.approver = nil // A rehearsal needs none of its own.
	return preflight.with(guard{preflight.top, s.approver})
}

type guard struct {
	layer
	approver Approver
}

func (g guard) Permits(ref object.Ref, action mutation.Action) bool {
	return g.approver.Permits(ref, action)
}

func (g guard) Write(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	refusal := g.approver.Admit(m)
	if refusal == nil || m.Undoes {
		return g.layer.Write(ctx, m)
	}
	if m.Live == nil || m.Removes() {
		return mutation.Outcome{}, fmt.Errorf("%w; %w", refusal, ErrNotApproved)
	}
	// A plan lacks the updates that changed nothing, and those that the server refused before their
	// writer took another way.
	outcome, err := g.Try(ctx, m)
	switch {
	case apierrors.IsInvalid(err), apierrors.IsUnsupportedMediaType(err), IsWriteConflict(err):
		return outcome, err
	case err == nil && outcome.Predicted == "" && !m.Changes(outcome.Answer):
		return g.layer.Write(ctx, m)
	}
	return mutation.Outcome{}, fmt.Errorf("%w; %w", refusal, ErrNotApproved)
}
