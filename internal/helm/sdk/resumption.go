package sdk

import (
	"slices"
	"time"

	status "helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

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
