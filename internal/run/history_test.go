package run

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
)

func TestTheLockTimeoutOfTheEnvironment(t *testing.T) {
	for value, want := range map[string]string{"": "0s <nil>", "90": "1m30s <nil>", "10m": "10m0s <nil>", "-1": "like 90s",
		"soon": "like 90s"} {
		timeout, err := ParseLockTimeout(value)
		Contains(t, fmt.Sprint(timeout, " ", err), want)
	}
}

func TestWhichTasksAHistoryNamesAsUnguarded(t *testing.T) {
	for name, c := range map[string]struct {
		planned plan.PlannedTask
		step    journal.Step
		want    bool
	}{
		"a script that reports a change":       {step: journal.Step{Changed: true}, want: true},
		"a script that fails":                  {step: journal.Step{Failed: true}, want: true},
		"a task that reports no change":        {},
		"a script with changed_when: false":    {step: journal.Step{ChangedWhenFalse: true}},
		"such a script that the plan lists":    {plan.PlannedTask{ShownAsUnguarded: true}, journal.Step{ChangedWhenFalse: true}, true},
		"a write that reports no change":       {step: journal.Step{Preview: journal.Preview{HasWritingVerb: true}}, want: true},
		"a guarded command":                    {step: journal.Step{Changed: true, Guarded: true}},
		"a task in check mode":                 {step: journal.Step{Changed: true, Check: true}},
		"a task that only changes a temp file": {plan.PlannedTask{OnlyChangesTempfiles: true}, journal.Step{Changed: true}, false},
	} {
		task := journal.Task{ID: "id", Name: "Migrate", Host: "localhost", Action: "ansible.builtin.shell"}
		c.planned.Task, c.step.Task, c.step.ModuleWasCalled = task, task, true
		var settings HistorySettings
		settings.NoteUnguardedTasksOfPlan(&plan.Plan{Tasks: []plan.PlannedTask{c.planned}}, false)
		j := &journal.Journal{RunStatus: journal.RunStatus{Ended: true}, Steps: []*journal.Step{&c.step}}
		Equal(t, name, len(settings.Conclude(j, false)(journal.Server{}).Unguarded) > 0, c.want)
	}
}
