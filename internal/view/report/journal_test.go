package report_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

func written(m mutation.Mutation) []journal.Entry {
	e := journal.NewEntry(m)
	e.RecordResult(m, mutation.SendResult{Response: m.Target}, nil)
	return []journal.Entry{e}
}

// previewOf returns the journal of a preview that has one task for each call.
func previewOf(calls ...journal.PluginCall) *journal.Journal {
	j := &journal.Journal{RunStatus: journal.RunStatus{Check: true, Ended: true}}
	for i, call := range calls {
		step := &journal.Step{Key: JSON(i), Number: i, Play: "deploy made-up-password", Check: true, IsHawserModule: true, Guarded: true,
			ModuleWasCalled: true}
		call.Step, call.Ended = step.Key, true
		j.Steps, j.Calls = append(j.Steps, step), append(j.Calls, &call)
	}
	return j
}

func TestWhatAReportShowsOfACall(t *testing.T) {
	settings := YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {login: made-up-password}}")
	secret := YAML(t, "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: made-up-password}}")
	creation := written(mutation.NewCreate(object.MustBuiltinResource("ConfigMap"), settings, mutation.Options{}))
	deletion := written(mutation.NewDelete(object.MustBuiltinResource("ConfigMap"), settings, metav1.DeleteOptions{}))
	later := journal.PluginCall{
		Entries: written(mutation.NewCreate(object.MustBuiltinResource("Secret"), secret, mutation.Options{})), NoLog: true,
	}
	for name, c := range map[string]struct {
		call         journal.PluginCall
		has, lacking string
	}{
		"the copy of a later task's Secret": {journal.PluginCall{Entries: creation}, "login: '***'", "made-up"},
		"show_secrets, in a plan":           {journal.PluginCall{Entries: creation, ShowSecrets: true}, "login: '***'", "made-up"},
		"a hidden field": {
			journal.PluginCall{Entries: creation, HiddenFields: []object.Path{{"data"}}}, "settings", "login:",
		},
		"a no_log creation": {journal.PluginCall{Entries: creation, NoLog: true}, "2 to create", "settings"},
		"a no_log deletion": {journal.PluginCall{Entries: deletion, NoLog: true}, `"name": "settings"`, "login:"},
		"a no_log warning": {
			journal.PluginCall{NoLog: true, Notices: journal.Notices{Warnings: []string{"quoted"}}}, "1 to create", "quoted",
		},
		"a task that only ever checks": {journal.PluginCall{Entries: creation, AlwaysCheck: true}, "1 to create", "settings"},
	} {
		t.Run(name, func(t *testing.T) {
			shown := report.FromJournal(previewOf(c.call, later), true).JSON()
			Contains(t, shown, c.has)
			Lacks(t, shown, c.lacking)
		})
	}
}

func TestAnIncompletePreviewIsNeverIdle(t *testing.T) {
	j := previewOf(journal.PluginCall{})
	Equal(t, "with nothing to do", report.FromJournal(j, true).Text(false), "No changes.\n")
	j.Steps = append(j.Steps, &journal.Step{Task: journal.Task{Name: "script", Action: "command"}, Check: true, ModuleWasCalled: true,
		Skipped: true})
	run := report.FromJournal(j, true)
	Equal(t, "idle", run.ChangesNothing(), false)
	for _, view := range []string{run.Text(false), run.Markdown(0), run.JSON(), run.HTML()} {
		Contains(t, view, "The preview is incomplete", "script")
		Lacks(t, view, "No changes")
	}
}

func TestTasksOfOneNameAreToldApartByTheirPlace(t *testing.T) {
	j := previewOf()
	for _, place := range []string{"site.yml:4", "site.yml:5"} {
		task := journal.Task{Name: "command", Action: "command", Host: "h", Location: place}
		j.Steps = append(j.Steps, &journal.Step{Task: task, Check: true, ModuleWasCalled: true, Skipped: true})
	}
	Contains(t, report.FromJournal(j, true).Text(false), "2 tasks that could matter", "command at site.yml:4 on h",
		"command at site.yml:5 on h")
}

func TestARealRunWhoseCommandChangedSomethingIsNotHeadedNoChanges(t *testing.T) {
	script := &journal.Step{Task: journal.Task{Name: "helm delete", Action: "command"}, ModuleWasCalled: true, Changed: true}
	shown := report.FromJournal(&journal.Journal{RunStatus: journal.RunStatus{Ended: true}, Steps: []*journal.Step{script}},
		false).Text(false)
	Contains(t, shown, "Hawser's tasks changed nothing. Other tasks made changes that are not shown.", "helm delete")
	Lacks(t, shown, "No changes")
}
