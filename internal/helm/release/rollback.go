package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hawser-k8s/hawser/internal/helm/state"
)

// RollBack rolls a release back to the revision with the given number. Number 0 means the last successful revision, if
// the newest has failed. Only the options of spec that affect how objects are written are used.
func (t *Manager) RollBack(ctx context.Context, number int, spec Spec) (Outcome, error) {
	spec = spec.forStore(t.store)
	h, err := t.helm().AllStoredRevisions(ctx)
	outcome := unchanged(h)
	if err == nil && h.Last() == nil {
		err = errors.New("it is not installed, so there is nothing to roll back")
	}
	if err != nil {
		return t.withoutHistory(ctx, outcome, err)
	}
	if err := t.checkAgainstPlan(func(dry *Manager) (Outcome, error) { return dry.RollBack(ctx, number, spec) }); err != nil {
		return outcome, err
	}
	to, err := h.RollbackTarget(number)
	if to == nil {
		return outcome, t.wrapError(ctx, err)
	}
	found := state.ClassifyByHistory(h, spec.policy(), time.Now())
	if found.Status == state.Locked {
		return outcome, t.wrapError(ctx, errors.New(found.Reason))
	}
	if err := t.failAbandoned(ctx, h, found, spec); err != nil {
		return outcome, t.wrapError(ctx, err)
	}
	outcome.Action = Rollback
	if outcome.Result, err = t.helm().Rollback(ctx, h, to, spec.Options); err == nil && !outcome.ChangedObjects {
		err = t.recordReleaseChange(h.Last(), outcome.Revision, fmt.Sprintf("the release goes back to revision %d", to.Version))
	}
	return outcome, t.wrapError(ctx, err)
}
