package task

import (
	"context"
	"errors"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// WhereToWriteFiles reports whether the task should write its files, and returns the shadow to write them to. In a plan's
// preview, files are always written to the shadow, whatever the task's check_mode. A nil Shadow means the real disk.
func (t *Task) WhereToWriteFiles() (*shadow.Shadow, bool) {
	if t.Run.Shadow == nil || t.Run.AlwaysCheck || t.Preview.NotPreviewedReason != "" {
		return nil, !t.Check
	}
	t.ForceCheckModeInPlan()
	t.Preview.WroteToShadow = true
	return t.Run.Shadow, true
}

// runInShadow runs a module. If one of its files cannot be redirected to the shadow, it runs the module again in plain
// check mode.
func (t *Task) runInShadow(ctx context.Context, runner Runner) (Result, error) {
	result, err := runner.Run(ctx, t)
	if unsafe, isUnsafe := errors.AsType[*shadow.CannotShadowError](err); isUnsafe && t.Preview.WroteToShadow {
		t.Preview.NotPreviewedReason = unsafe.Error()
		return runner.Run(ctx, t)
	}
	return result, err
}

func (t *Task) describePreview() journal.Preview {
	preview := t.Preview
	if t.Run.Shadow != nil {
		preview.ShadowDir = t.Run.Shadow.Dir
		preview.Files = t.Run.Shadow.ChangedFiles()
	}
	return preview
}
