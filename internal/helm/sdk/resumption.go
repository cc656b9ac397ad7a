package sdk

import (
	"slices"
	"time"

	status "helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
)

// resumableUninstall lets a later run finish a failed uninstall. Helm would delete the release's record even after a failure,
// although the record is the only list of the remaining objects.
type resumableUninstall struct {
	unfinished func() bool

	resumed *revision.Revision // the newest revision, if an earlier run began the uninstall
	hooks   []*helm.Hook
	began   time.Time
}

// skipFinishedHooks hides from Helm the pre-delete hooks that already succeeded in the earlier run. They may be unable
// to run again, because their service account, for example, has been deleted.
func (r *resumableUninstall) skipFinishedHooks(last *revision.Revision) {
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

func (r *resumableUninstall) asStored(rev *revision.Revision) *revision.Revision {
	if rev != r.resumed {
		return rev
	}
	stored := *rev
	stored.Hooks = r.hooks
	stored.Info.Deleted = r.began
	return &stored
}
