package report_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

func TestWhichWarningsTheSummaryRepeats(t *testing.T) {
	secret := object.MustBuiltinResource("Secret").RefTo("shop", "login")
	unread := journal.NewUncompared(secret, false)
	drift := []mutation.Drift{{Ref: secret, Deleted: true}}
	for name, c := range map[string]struct {
		call journal.PluginCall
		want []string
	}{
		"a warning about listed drift is omitted": {
			journal.PluginCall{Notices: journal.Notices{Drift: drift, Warnings: []string{"a", "b"},
				RedundantWarnings: []string{"a"}}}, []string{"b"},
		},
		"a warning that only sounds like drift is kept": {
			journal.PluginCall{Notices: journal.Notices{Drift: drift, Warnings: []string{"the clock has drifted: 2s"}}},
			[]string{"the clock has drifted: 2s"},
		},
		"a warning about a listed Secret is omitted": {
			journal.PluginCall{Entries: []journal.Entry{unread}, Notices: journal.Notices{Warnings: []string{unread.Reason}}}, []string{},
		},
		"a warning about an unlisted Secret is kept": {
			journal.PluginCall{
				AlwaysCheck: true, Entries: []journal.Entry{unread}, Notices: journal.Notices{Warnings: []string{unread.Reason}},
			},
			[]string{"Secret shop/login could not be compared, because this user may not read Secrets"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := previewOf(c.call)
			j.Steps[0].Failed = true // The JSON lists only the tasks that changed something or failed.
			text := report.FromJournal(j, false).JSON()
			decoded, err := object.Decode([]byte(text))
			Must(t, err)
			Equal(t, "the summary's warnings", decoded.List("verdict", "warnings"), c.want)
			Equal(t, "the task's warnings", decoded.List("tasks", "0", "warnings"), c.call.Warnings)
			Lacks(t, text, "redundant")
		})
	}
}
