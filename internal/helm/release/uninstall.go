package release

import (
	"context"
	"time"

	"github.com/hawser-k8s/hawser/internal/helm/state"
)

// Uninstall uninstalls the release if it is installed. The kept history of an already uninstalled release is left alone.
func (t *Manager) Uninstall(ctx context.Context, spec Spec) (Outcome, error) {
	spec = spec.forStore(t.store)
	h, err := t.helm().History(ctx)
	outcome := unchanged(h)
	if err != nil {
		return t.withoutHistory(ctx, outcome, err)
	}
	if state.ClassifyByHistory(h, state.ClassifyOptions{}, time.Now()).Status == state.Absent {
		return outcome, nil
	}
	if err := t.checkAgainstPlan(func(dry *Manager) (Outcome, error) { return dry.Uninstall(ctx, spec) }); err != nil {
		return outcome, err
	}
	outcome.Action = Uninstall
	if outcome.Result, err = t.helm().Uninstall(ctx, h, spec.Options); err == nil && !outcome.ChangedObjects {
		err = t.recordReleaseChange(h.Last(), nil, "the release is uninstalled")
	}
	return outcome, t.wrapError(ctx, err)
}
