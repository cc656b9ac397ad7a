package task

import (
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/store"
)

// ConnectForPodAccess is like Connect, for a task that works inside a container. Its reads see the pods that a preview has
// created or deleted.
func (t *Task) ConnectForPodAccess(options credentials.Options) (*store.Store, error) {
	config, err := t.resolve(options)
	if err != nil {
		return nil, err
	}
	return t.call.OpenStoreForPodAccess(t.ctx, config, t.Warn)
}

// MarkSkippedByPreview marks a result as skipped by the preview, even if the task has check_mode: false. The report
// lists the task, and its until loop ends.
func (t *Task) MarkSkippedByPreview(result Result, reason string) Result {
	t.ForceCheckModeInPlan()
	t.call.StopRetriesInPreview()
	result["changed"], result["skipped"], result["msg"] = false, true, reason
	return result
}
