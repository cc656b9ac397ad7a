package report_test

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

func TestWhyATaskFailed(t *testing.T) {
	const password = "made-up-password"
	type step = journal.Step
	refused := journal.PluginCall{Failed: true, Failures: []string{"the port is invalid", "the port is invalid"}}
	for name, c := range map[string]struct {
		step    step
		calls   []journal.PluginCall
		stopped []string
		want    string
	}{
		"it stops its host": {
			step{Failed: true, StopReason: "failed", Failure: "errors:\n  no\n\n  route"}, nil, []string{"h"},
			"Stopped at (1):\n  t on h: failed: errors: no; route\n",
		},
		"it is ignored": {step{Failed: true, Failure: "no route"}, nil, nil, "Other failures (1):\n  t on h: ignored: no route\n"},
		"it is rescued": {step{Failed: true, StopReason: "failed", Failure: "no route"}, nil, nil, "t on h: rescued: no route\n"},
		"the engine's words come first, each once": {
			step{Failed: true, Failure: "(422)"}, []journal.PluginCall{refused}, nil, "t on h: ignored: the port is invalid\n",
		},
		"failed_when does not hide a refusal": {
			step{CallFailed: true}, []journal.PluginCall{refused}, nil, "t on h: ignored: the port is invalid\n",
		},
		"only the last attempt counts": {
			step{Failed: true, HasUntil: true, Failure: "never held"}, []journal.PluginCall{refused, {}}, nil, "ignored: never held\n",
		},
		"a secret of the run is masked":    {step{Failed: true, Failure: "got " + password}, nil, nil, "ignored: got ***\n"},
		"a credential is masked by form":   {step{Failed: true, Failure: "DB_PASSWORD=hunter2x"}, nil, nil, "ignored: DB_PASSWORD=***\n"},
		"a no_log task's result is masked": {step{Failed: true, Failure: "got confidential"}, nil, nil, "ignored: got ***\n"},
		"no_log hides it": {
			step{Failed: true, FailureHidden: true}, []journal.PluginCall{refused}, nil, "ignored: the reason is hidden by no_log\n",
		},
		"no_log on the call alone hides it": {
			step{CallFailed: true}, []journal.PluginCall{{NoLog: true, Failed: true, Failures: []string{"x"}}}, nil, "hidden by no_log\n",
		},
		"hidden_fields hides what the server quotes": {
			step{CallFailed: true},
			[]journal.PluginCall{{Failed: true, Failures: []string{`bad: "a \"b\"": no`}, HiddenFields: []object.Path{{"data"}}}},
			nil, "ignored: bad: ***: no\n",
		},
		"a long message keeps both ends, and is masked before it is cut": {
			step{Failed: true, Failure: strings.Repeat("a", 290) + " " + password + strings.Repeat(" b", 500) + " end"},
			nil, nil, "a *** b b b … ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.step.Key, c.step.Task = "key", journal.Task{Name: "t", Action: "t", Host: "h"}
			j := &journal.Journal{Steps: []*step{&c.step}}
			j.RunStatus = journal.RunStatus{Ended: true, StoppedHosts: c.stopped, Passwords: map[string]bool{password: true}}
			j.NoLogValues = map[string]bool{"confidential": true}
			for _, call := range c.calls {
				call.Step = c.step.Key
				j.Calls = append(j.Calls, &call)
			}
			Contains(t, report.FromJournal(j, true).Text(false), c.want)
		})
	}
}
