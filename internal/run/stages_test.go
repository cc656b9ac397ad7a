package run

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

func TestWhichEndOfAStageIsAnError(t *testing.T) {
	const repeats = "no plan will have it"
	for name, c := range map[string]struct {
		end              *journal.Step
		planned          *plan.StageEnd
		isAlone, written bool
		want             string
	}{
		"the run has reached its end":          {nil, &plan.StageEnd{}, true, false, ""},
		"it waits for an operator":             {&journal.Step{}, &plan.StageEnd{}, true, false, ""},
		"the task has failed":                  {&journal.Step{Failed: true}, &plan.StageEnd{}, true, true, "has failed"},
		"a handler was not run":                {&journal.Step{Handler: true}, &plan.StageEnd{}, false, true, "the handler"},
		"it needs a skipped task's result":     {&journal.Step{}, &plan.StageEnd{IsPermanent: true}, true, false, repeats},
		"the same after some writes":           {&journal.Step{}, &plan.StageEnd{IsPermanent: true}, true, true, ""},
		"the preview has passed the task over": {&journal.Step{}, nil, true, false, repeats},
		"the user has declined":                {&journal.Step{}, nil, false, false, ""},
	} {
		var account plan.RunSummary
		if c.written {
			account.Written = []string{"create ConfigMap a"}
		}
		j := &journal.Journal{StageEnd: c.end, RunStatus: journal.RunStatus{IsUnattended: c.isAlone}}
		got := stageProblem(&plan.Plan{End: c.planned}, j, account)
		Equal(t, name+": "+got, strings.Contains(got, c.want) && (got == "") == (c.want == ""), true)
	}
}

func TestWhenTheSecondPreviewsClockIsFarAhead(t *testing.T) {
	script := journal.Task{Action: "command"}
	for name, c := range map[string]struct {
		clock bool
		step  journal.Step
		want  bool
	}{
		"nothing reads the clock":         {false, journal.Step{}, false},
		"a template reads it":             {true, journal.Step{}, true},
		"check mode skips a script":       {true, journal.Step{Task: script, ModuleWasCalled: true, Check: true}, true},
		"a script really runs":            {true, journal.Step{Task: script, ModuleWasCalled: true}, false},
		"one that only reads really runs": {true, journal.Step{Task: script, ModuleWasCalled: true, ChangedWhenFalse: true}, true},
	} {
		c.step.Clock = c.clock
		Equal(t, name, clockShifts(&journal.Journal{Steps: []*journal.Step{&c.step}})[0] == unknown.SecondPreviewClockOffset, c.want)
	}
}
