package run

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// UnplannedTask is a task that comes after the end of a staged plan. The real run previews such a task by itself just
// before it would start, to get it approved.
type UnplannedTask struct {
	run     *runfolder.Folder
	preview *journal.Journal
	plan    *plan.Plan
}

// ReadUnplannedTask reads the task's preview. If it was previewed twice, the fields that differ are marked as unknown.
func ReadUnplannedTask(run *runfolder.Folder, previews []*runfolder.Folder) (*UnplannedTask, error) {
	preview, err := ReadJournal(previews[0])
	if err == nil && len(previews) > 1 {
		var second *journal.Journal
		if second, err = ReadJournal(previews[1]); err == nil {
			preview, err = appendToJournal(previews[0], plan.ComparePreviews(preview, second).Records)
		}
	}
	if err == nil && (!preview.IsComplete() || len(preview.Steps) != 1) {
		err = errors.New("the preview of a task beyond the plan was cut short")
	}
	if err != nil {
		return nil, err
	}
	return &UnplannedTask{run, preview, plan.New(preview)}, nil
}

// NeedsApproval reports whether the task would change anything. A guarded task whose preview failed without a write
// needs no approval and is simply run, because its until loop may be waiting for an object.
func (t *UnplannedTask) NeedsApproval() bool {
	if t.isOnlyGuarded() {
		return len(t.plan.Writes) > 0
	}
	shown := report.FromJournal(t.preview, true)
	return !shown.ChangesNothing() || len(shown.Unguarded)+len(t.plan.Writes) > 0
}

// HasOnlyPlannedWrites reports whether the task is guarded and makes only writes that the plan already has, as a
// handler may.
func (t *UnplannedTask) HasOnlyPlannedWrites(ctx context.Context) bool {
	return t.isOnlyGuarded() && len(t.plan.Writes) > 0 && plan.AllWritesAreApproved(t.preview, t.run.OpenSharded(ctx, planState))
}

func (t *UnplannedTask) isOnlyGuarded() bool {
	step := t.preview.Steps[0]
	return step.Guarded && step.NotPreviewedReason == "" && len(step.Files) == 0
}

// Gate returns the Gate that lets the task start, without adding any write to the run's plan.
func (t *UnplannedTask) Gate() TaskGate { return gateOf(t.plan) }

// ModuleReportsChanged reports whether the task's module returned changed: true, as the command module always does.
func (t *UnplannedTask) ModuleReportsChanged() bool { return t.preview.Steps[0].WouldChange }

// TextReport returns the task's changes as text, with every secret that the run has seen masked.
func (t *UnplannedTask) TextReport() (string, error) {
	whole, err := ReadJournal(t.run)
	withSecrets := *t.preview
	withSecrets.Passwords = maps.Collect(maps.All(whole.Passwords))
	maps.Copy(withSecrets.Passwords, t.preview.Passwords)
	withSecrets.NoLogValues = whole.NoLogValues
	for _, call := range whole.Calls {
		earlier := &journal.PluginCall{Secrets: call.Secrets, NoLog: call.NoLog, DiscardedEntries: call.Entries}
		withSecrets.Calls = append(slices.Clip(withSecrets.Calls), earlier)
	}
	return report.FromJournal(&withSecrets, true).AsSingleTask().Text(false), err
}

// MayDelete reports whether the task deletes something that the approved plan does not list, or is an unguarded command
// that could.
func (t *UnplannedTask) MayDelete(ctx context.Context) bool {
	step := t.preview.Steps[0]
	return step.HasWritingVerb && !step.Guarded || len(t.plan.DeletionsBeyond(t.run.OpenSharded(ctx, planState))) > 0
}

// Approve adds the task's writes to the run's plan, and returns the Gate that lets the task start.
func (t *UnplannedTask) Approve(ctx context.Context) (TaskGate, error) {
	return StorePlan(ctx, t.run, t.plan)
}
