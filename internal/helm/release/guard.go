package release

import (
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// rehearse does some work under a plan's guard without writing, since a release that the guard
// stopped halfway would be left failed.
func (t *Target) rehearse(work func(*Target) (Outcome, error)) error {
	err := t.store.Rehearse(func(dry *store.Store) error {
		_, err := work(&Target{Name: t.Name, Namespace: t.Namespace, store: dry, warn: func(string) {}})
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\nNothing of the release was written.", err)
	}
	return nil
}

// restores reports whether an action puts the release back as it was when a run under a plan began.
// next is what the release is to become, or nil for an uninstall.
func (t *Target) restores(ctx context.Context, last, next *Revision) bool {
	isOfRun := func(revision *Revision) bool {
		name := fmt.Sprintf("sh.helm.release.v1.%s.v%d", t.Name, revision.Version)
		return slices.ContainsFunc([]string{object.Secret, "ConfigMap"}, func(kind string) bool {
			return t.store.CreatedByRun(object.MustBuiltin(kind).Ref(t.Namespace, name))
		})
	}
	if last == nil || !isOfRun(last) {
		return false
	}
	h, err := t.wholeHistory(ctx)
	return err == nil && h.restoredBy(next, isOfRun)
}

func (h history) restoredBy(next *Revision, isOfRun func(*Revision) bool) bool {
	start := slices.DeleteFunc(slices.Clone(h), isOfRun)
	switch {
	case len(start) == len(h):
		return false
	case len(start) == 0: // Helm may have dropped the earlier revisions, to keep to history_max.
		return next == nil && h[len(h)-1].Version == 1
	case start.last().Info.Status == common.StatusUninstalled:
		return next == nil
	case next == nil:
		return false
	}
	was, err := start.lastGood()
	sameHook := func(a, b *helm.Hook) bool { return a.Manifest == b.Manifest }
	return err == nil && was.Manifest == next.Manifest && slices.EqualFunc(was.Hooks, next.Hooks, sameHook) &&
		object.Equal(charts.AsStored(was.Config), charts.AsStored(next.Config))
}
