package task

import (
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/store"
)

// ConnectForPods is Connect for a task that works in a container. Its reads see a preview's pods.
func (t *Task) ConnectForPods(credentials cluster.Credentials) (*store.Store, error) {
	config, err := t.resolve(credentials)
	if err != nil {
		return nil, err
	}
	return t.call.OpenForPods(t.ctx, config, t.Warn)
}

// Skip returns a result as that of a task which the preview does not run, whatever its check_mode says.
// The report names the task, and its until loop ends.
func (t *Task) Skip(result Result, reason string) Result {
	t.PreviewInPlan()
	t.call.EndUntilLoop()
	result["changed"], result["skipped"], result["msg"] = false, true, reason
	return result
}
