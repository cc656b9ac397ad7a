package task

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// progressMark starts each line of progress that is written to standard output before the result.
const progressMark = "progress "

// withProgress reports the progress of waits to the destination in the request. "-" means out. Any other value is a
// file to create, for a controller that cannot read this process's output until it exits.
func (t *Task) withProgress(ctx context.Context, out io.Writer) (_ context.Context, end func()) {
	var mu sync.Mutex
	var file *os.File
	if t.Progress == "" {
		return ctx, func() {}
	}
	say := func(line string) {
		mu.Lock()
		defer mu.Unlock()
		if t.Progress != "-" && file == nil {
			file, _ = os.OpenFile(t.Progress, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
			out = file
		}
		// A failure to report progress must not fail the task.
		_, _ = fmt.Fprintln(out, progressMark+change.EscapeControlCharacters(t.DisplaySettings.Redactor.MaskMessage(line)))
	}
	return wait.WithProgressReporter(ctx, say), func() {
		if file != nil {
			_ = errors.Join(file.Close(), os.Remove(t.Progress))
		}
	}
}
