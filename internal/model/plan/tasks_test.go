package plan

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

func TestWhichTasksAPlanAdmits(t *testing.T) {
	type step = journal.Step
	task := func(id, host string) journal.Task {
		return journal.Task{ID: id, Name: id, Host: host, Action: "command"}
	}
	preview := func(steps ...*step) *journal.Journal {
		return &journal.Journal{Steps: steps, RunStatus: journal.RunStatus{Check: true}}
	}
	skipped := func(id, host string) *step {
		return &step{Task: task(id, host), Check: true, ModuleWasCalled: true, Skipped: true}
	}
	once := skipped("once", "a")
	once.RunOnce = true
	p := New(preview(
		skipped("skipped", "a"), once,
		&step{Task: task("unchanged", "a"), Check: true, ModuleWasCalled: true},
		&step{Task: task("false", "a"), ReportedSkipped: true},
		&step{Task: task("handler", "b"), StandbyRole: "handler"},
	))
	Equal(t, "admitted, and whether listed", p.AllowedTasks(), AllowedTasks{
		"a": {"skipped": true, "once": true, "unchanged": false},
		"b": {"once": true, "handler": true},
	})
	for name, c := range map[string]struct {
		now  *step
		want string
	}{
		"a planned task":                   {skipped("skipped", "a"), "<nil>"},
		"a handler that is now notified":   {skipped("handler", "b"), "<nil>"},
		"a planned task on another host":   {skipped("skipped", "b"), `"skipped" (command) would run unguarded on b`},
		"a task whose condition now holds": {skipped("false", "a"), `"false" (command) would run unguarded on a`},
		"a task that now changes something": {
			&step{Task: task("unchanged", "a"), ModuleWasCalled: true, Changed: true}, "would run unguarded",
		},
		"another host": {&step{Task: task("false", "c"), ReportedSkipped: true}, "the host c is not in the plan"},
	} {
		t.Run(name, func(t *testing.T) {
			Contains(t, fmt.Sprint(name, ": ", p.CheckPreview(preview(c.now))), c.want)
		})
	}
}

func TestHostsThatShareAFileMayChangeItInAnyOrder(t *testing.T) {
	preview := func(changer, machineOfB string) *journal.Journal {
		j := &journal.Journal{RunStatus: journal.RunStatus{Check: true}}
		for host, machine := range map[string]string{"a": "", "b": machineOfB} {
			s := &journal.Step{Task: journal.Task{ID: "1", Name: "folder", Host: host, Action: "file"}, Check: true, ModuleWasCalled: true,
				Machine: machine}
			if s.WroteToShadow = true; host == changer {
				s.Changed, s.Files = true, []journal.ChangedFile{{Path: "/out", IsNew: true}}
			}
			j.Steps = append(j.Steps, s)
		}
		return j
	}
	Must(t, New(preview("a", "")).CheckPreview(preview("b", "")))
	Contains(t, fmt.Sprint(New(preview("a", "b")).CheckPreview(preview("b", "b"))), "would run unguarded on b")
}
