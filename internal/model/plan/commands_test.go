package plan

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

func TestHowACommandRunsUnderThePlan(t *testing.T) {
	known, left := journal.Preview{UsedEndpoint: true}, journal.Preview{BypassedEndpoint: true}
	for name, c := range map[string]struct {
		steps []journal.Preview
		want  CommandGuardMode
	}{
		"not reached":                 {[]journal.Preview{{}}, ""},
		"known":                       {[]journal.Preview{known, known}, Guarded},
		"not known":                   {[]journal.Preview{left}, Unguarded},
		"known in one include of two": {[]journal.Preview{known, left}, PartlyGuarded},
		"given up halfway in the other": {
			[]journal.Preview{known, {UsedEndpoint: true, BypassedEndpoint: true, Discarded: true}}, Unguarded,
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := &journal.Journal{}
			for _, preview := range c.steps {
				j.Steps = append(j.Steps, &journal.Step{Task: journal.Task{ID: "task", Host: "host"}, Preview: preview})
			}
			Equal(t, name, commandsOf(j)["host"]["task"], c.want)
		})
	}
}
