package task

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
)

type runnerFunc func(*Task) Result

func (runnerFunc) Declare(*option.Set) {}

func (f runnerFunc) Run(_ context.Context, t *Task) (Result, error) { return f(t), nil }

func served(t *testing.T, access run.PluginAccessMode, request Request, module runnerFunc) object.Object {
	var out bytes.Buffer
	request.Kind, request.Name = Module, "m"
	plugin := Plugin{Kind: Module, Name: "m", Access: access, New: func() Runner { return module }}
	Must(t, Serve(t.Context(), []Plugin{plugin}, strings.NewReader(JSON(request)), &out))
	result, err := object.Decode(out.Bytes())
	Must(t, err)
	return result
}

func TestWhichModulesAPlansPreviewPutsInCheckMode(t *testing.T) {
	for name, c := range map[string]struct {
		use            run.PluginAccessMode
		planning, want bool
	}{
		"a writer":                        {run.WritesObjects, true, true},
		"a reader":                        {run.ReadsObjects, true, true},
		"one that writes only files":      {0, true, false},
		"a writer in a plain --check run": {run.WritesObjects, false, false},
	} {
		result := served(t, c.use, Request{Run: run.Settings{Planning: c.planning}},
			func(t *Task) Result { return Result{"check": t.Check} })
		Equal(t, name, result["check"], c.want)
	}
}

func TestAModuleCannotSwallowARefusal(t *testing.T) {
	for outcome, fails := range map[journal.WriteOutcome]bool{journal.Refused: true, journal.Rejected: false} {
		result := served(t, run.WritesObjects, Request{}, func(task *Task) Result {
			Must(t, task.call.Log.Append(&journal.Entry{Result: journal.Result{Outcome: outcome}}))
			return Result{}
		})
		Equal(t, string(outcome), result.Bool("failed"), fails)
	}
}
