package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/object"
)

// Remove uninstalls the release if it is installed. The history of one that is not stays as it is.
func (t *Target) Remove(ctx context.Context, run Run, keepHistory bool) (Outcome, error) {
	h, err := t.history(ctx)
	last := h.last()
	outcome := Outcome{Revision: last}
	if err != nil || last == nil || last.Info.Status == common.StatusUninstalled {
		return outcome, t.fail(ctx, err)
	}
	outcome.Action = Uninstall
	_, _ = t.outputOf(last) // For its secrets; Helm reports a manifest that cannot be read.
	if t.DryRun {
		outcome.Changes, err = t.previewUninstall(ctx, last, run)
		outcome.Changed = err == nil
	} else {
		outcome, err = t.uninstall(ctx, outcome, run, keepHistory)
	}
	if err == nil && len(outcome.Changes) == 0 {
		outcome.Changes = t.ownChange(last, 0, nil, "the release is uninstalled")
	}
	return outcome, t.fail(ctx, err)
}

func (t *Target) previewUninstall(ctx context.Context, last *Revision, run Run) ([]change.Change, error) {
	documents, err := parse("", last.Manifest, false)
	if err != nil {
		return nil, err
	}
	before, after, err := t.previewHooks(ctx, run, last, last, helm.HookPreDelete, helm.HookPostDelete)
	if err != nil {
		return nil, err
	}
	// Helm spares an object with any resource policy at all, and one that it no longer owns.
	documents = slices.DeleteFunc(documents, func(d document) bool { return d.Get("metadata", "annotations", kube.ResourcePolicyAnno) != nil })
	slices.Reverse(documents)
	deleted, err := t.previewDeletions(ctx, documents, func(_ document, live object.Object) bool { return t.owns(live) })
	return t.changes(slices.Concat(before, deleted, after)), err
}

func (t *Target) uninstall(ctx context.Context, outcome Outcome, run Run, keepHistory bool) (Outcome, error) {
	s, err := t.begin(ctx, outcome.Revision)
	if err != nil {
		return outcome, err
	}
	uninstall := action.NewUninstall(s.configuration)
	uninstall.DisableHooks, uninstall.KeepHistory = run.NoHooks, keepHistory
	uninstall.WaitStrategy, uninstall.Timeout = strategyFor(run.Wait), run.Timeout
	// The record of an interrupted uninstall stays, as the only list of what may be left.
	s.onInterrupt = func() { uninstall.KeepHistory = true }
	response, err := uninstall.Run(t.Name)
	if err != nil && s.failure != nil && !strings.Contains(err.Error(), s.failure.Error()) {
		err = fmt.Errorf("%w: %w", err, s.failure)
	}
	outcome, unread := s.account(outcome)
	if response != nil {
		outcome.Notes = t.shown(response.Info)
	}
	return outcome, cmp.Or(err, unread)
}
