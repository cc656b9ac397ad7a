package sdk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	status "helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// checkRemoval fails, before anything goes, on an object that cannot be read, and names and returns
// those that Helm will leave on purpose.
func (c Client) checkRemoval(ctx context.Context, h revision.History) (kept []object.Ref, err error) {
	documents, err := c.storedDocuments(ctx, h.Last())
	if err != nil {
		return nil, err
	}
	refs := make([]object.Ref, len(documents))
	for i, d := range documents {
		refs[i] = d.Ref()
	}
	found, err := c.Store.ReadAll(ctx, refs)
	if err != nil {
		return nil, fmt.Errorf("it was not uninstalled: %w", err)
	}
	for i, live := range found {
		if reason := c.reasonToKeep(documents[i].Object, live); reason != "" {
			c.Warn(fmt.Sprintf("%s: the uninstall leaves %s, because %s", c.Release, live.Ref(), reason))
			kept = append(kept, live.Ref())
		}
	}
	return append(kept, c.nameStrays(ctx, "uninstall", h, documents)...), nil
}

// reasonToKeep follows Helm, which spares an object with any resource policy at all.
func (c Client) reasonToKeep(stored, live object.Object) string {
	switch {
	case live == nil:
		return ""
	case stored.Get("metadata", "annotations", kube.ResourcePolicyAnno) != nil:
		return "it has the annotation " + kube.ResourcePolicyAnno
	case !c.Release.Owns(live):
		return "it belongs to " + cmp.Or(c.Release.OtherOwner(live), "no release")
	}
	return ""
}

// Uninstall deletes the objects of a release, and then its records.
func (c Client) Uninstall(ctx context.Context, h revision.History, options Options) (Result, error) {
	kept, err := c.checkRemoval(ctx, h)
	if err != nil {
		return Result{Revision: h.Last()}, err
	}
	s, err := c.begin(ctx, h, options)
	if err != nil {
		return Result{Revision: h.Last()}, err
	}
	s.bridge.Restoring = c.restores(ctx, h.Last(), nil)
	s.mustRead = true
	s.progress.previous = h.Last()
	s.kept = kept
	s.records.uninstall = &resumption{unfinished: func() bool { return s.failure != nil || s.records.moved != nil }}
	uninstall := action.NewUninstall(s.configuration)
	uninstall.DisableHooks = options.NoHooks
	uninstall.KeepHistory = options.KeepHistory
	uninstall.WaitStrategy = strategyFor(options.Wait)
	uninstall.Timeout = options.Timeout
	response, err := uninstall.Run(c.Release.Name)
	result, err := s.account(cmp.Or(s.records.moved, err, s.failure))
	if response != nil {
		result.Notes = response.Info
	}
	if err != nil && s.records.wrote && s.records.moved == nil && result.Revision != nil {
		err = fmt.Errorf("%w; its record is kept, and the next run finishes the uninstall", err)
	}
	return result, err
}

// resumption lets an uninstall be finished by a later run. Helm would drop the record whatever went
// wrong, though it is the only list of what is left.
type resumption struct {
	unfinished func() bool

	resumed *revision.Revision // the newest revision as Helm has it, if an earlier run began the uninstall
	hooks   []*helm.Hook
	began   time.Time
}

// skipFinishedHooks hides from Helm the pre-delete hooks that have done their work: what they need,
// such as a service account, may be gone by now.
func (r *resumption) skipFinishedHooks(last *revision.Revision) {
	if last == nil || last.Info.Status != status.StatusUninstalling {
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

func (r *resumption) asStored(rev *revision.Revision) *revision.Revision {
	if rev != r.resumed {
		return rev
	}
	stored := *rev
	stored.Hooks = r.hooks
	stored.Info.Deleted = r.began
	return &stored
}
