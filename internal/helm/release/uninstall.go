package release

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Remove uninstalls the release if it is installed. The history of one that is not stays as it is.
func (t *Target) Remove(ctx context.Context, run Run, keepHistory bool) (Outcome, error) {
	h, err := t.history(ctx)
	outcome := unchanged(h)
	if err != nil || h.last() == nil || h.last().Info.Status == common.StatusUninstalled {
		return outcome, t.fail(ctx, err)
	}
	remove := func(dry *Target) (Outcome, error) { return dry.Remove(ctx, Run{NoHooks: run.NoHooks}, keepHistory) }
	if err := t.rehearse(remove); err != nil {
		return outcome, err
	}
	outcome.Action = Uninstall
	outcome, err = t.uninstall(ctx, h, outcome, run, keepHistory)
	if err == nil && !outcome.changedObjects {
		err = t.summarise(h.last(), nil, "the release is uninstalled")
	}
	return outcome, t.fail(ctx, err)
}

// checkRemoval fails, before anything goes, on an object that cannot be read, and names and returns
// those that Helm will leave on purpose.
func (t *Target) checkRemoval(ctx context.Context, h history) (kept []object.Ref, err error) {
	documents, err := t.storedDocuments(ctx, h.last())
	if err != nil {
		return nil, err
	}
	refs := make([]object.Ref, len(documents))
	for i, d := range documents {
		refs[i] = d.Ref()
	}
	found, err := t.store.ReadAll(ctx, refs)
	if err != nil {
		return nil, fmt.Errorf("it was not uninstalled: %w", err)
	}
	for i, live := range found {
		if reason := t.reasonToKeep(documents[i].Object, live); reason != "" {
			t.warn(fmt.Sprintf("%s: the uninstall leaves %s, because %s", t, live.Ref(), reason))
			kept = append(kept, live.Ref())
		}
	}
	return append(kept, t.nameStrays(ctx, "uninstall", h, documents)...), nil
}

// reasonToKeep follows Helm, which spares an object with any resource policy at all.
func (t *Target) reasonToKeep(stored, live object.Object) string {
	switch {
	case live == nil:
		return ""
	case stored.Get("metadata", "annotations", kube.ResourcePolicyAnno) != nil:
		return "it has the annotation " + kube.ResourcePolicyAnno
	case !t.owns(live):
		return "it belongs to " + cmp.Or(t.otherOwner(live), "no release")
	}
	return ""
}

func (t *Target) uninstall(ctx context.Context, h history, outcome Outcome, run Run, keepHistory bool) (Outcome, error) {
	kept, err := t.checkRemoval(ctx, h)
	if err != nil {
		return outcome, err
	}
	run.restores = t.restores(ctx, h.last(), nil)
	s, err := t.begin(ctx, h, run)
	if err != nil {
		return outcome, err
	}
	s.mustRead = true
	s.progress.previous = h.last()
	s.kept = kept
	s.records.uninstall = &resumption{unfinished: func() bool { return s.failure != nil || s.records.moved != nil }}
	uninstall := action.NewUninstall(s.configuration)
	uninstall.DisableHooks = run.NoHooks
	uninstall.KeepHistory = keepHistory
	uninstall.WaitStrategy = strategyFor(run.Wait)
	uninstall.Timeout = run.Timeout
	response, err := uninstall.Run(t.Name)
	if response != nil {
		outcome.Notes = response.Info
	}
	outcome, err = s.account(outcome, cmp.Or(s.records.moved, err, s.failure))
	if err != nil && s.records.wrote && s.records.moved == nil && outcome.Revision != nil {
		err = fmt.Errorf("%w; its record is kept, and the next run finishes the uninstall", err)
	}
	return outcome, err
}

// resumption lets an uninstall be finished by a later run. Helm would drop the record whatever went
// wrong, though it is the only list of what is left.
type resumption struct {
	unfinished func() bool

	resumed *Revision // the newest revision as Helm has it, if an earlier run began the uninstall
	hooks   []*helm.Hook
	began   time.Time
}

// skipFinishedHooks hides from Helm the pre-delete hooks that have done their work: what they need,
// such as a service account, may be gone by now.
func (r *resumption) skipFinishedHooks(last *Revision) {
	if last == nil || last.Info.Status != common.StatusUninstalling {
		return
	}
	r.resumed = last
	r.hooks = last.Hooks
	r.began = last.Info.Deleted
	last.Hooks = slices.DeleteFunc(slices.Clone(last.Hooks), func(hook *helm.Hook) bool {
		ran := hook.LastRun.Phase == helm.HookPhaseSucceeded && !hook.LastRun.StartedAt.Before(r.began)
		return ran && !slices.Contains(hook.Events, helm.HookPostDelete)
	})
}

func (r *resumption) asStored(revision *Revision) *Revision {
	if revision != r.resumed {
		return revision
	}
	stored := *revision
	stored.Hooks = r.hooks
	stored.Info.Deleted = r.began
	return &stored
}
