package run

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
)

func TestWhichModeATaskGets(t *testing.T) {
	for name, c := range map[string]struct {
		use              PluginAccessMode
		preview          string
		check, hasWrites bool
		want             store.Mode
	}{
		"a writer":                        {WritesObjects, "", false, false, store.Live},
		"a writer in check mode":          {WritesObjects, "", true, false, store.Preview},
		"a writer in a preview":           {WritesObjects, previewWrites, true, true, store.Preview},
		"a writer with no memory":         {WritesObjects, previewOff, true, false, store.Preview},
		"a reader before any write":       {ReadsObjects, previewAll, true, false, store.Live},
		"a reader that sees the preview":  {ReadsObjects, previewAll, true, true, store.PreviewReader},
		"a lookup that sees the preview":  {ReadsObjects, previewAll, false, true, store.PreviewReader},
		"a reader that stays live":        {ReadsObjects, previewWrites, true, true, store.WarningReader},
		"any other module in check mode":  {0, previewAll, true, false, store.Preview},
		"any other module that runs live": {0, previewAll, false, false, store.Live},
	} {
		mode, err := Settings{Preview: c.preview}.mode(c.use, c.check, c.hasWrites)
		Must(t, err)
		Equal(t, name, mode, c.want)
	}
	_, err := Settings{Preview: "everything"}.mode(WritesObjects, true, false)
	Contains(t, err, "off, writes or all")
}

func owned(t *testing.T) (*runfolder.Folder, func() error) {
	t.Setenv("TMPDIR", t.TempDir())
	folder, abandon, err := runfolder.Create()
	Must(t, err)
	t.Cleanup(func() { _ = abandon() })
	return folder, abandon
}

func callIn(folder *runfolder.Folder) *PluginCall {
	c := &PluginCall{
		Settings: Settings{Folder: folder, HostState: "host", Label: "l"}, Secrets: &secret.Set{}, Describe: func(*journal.PluginCall) {},
	}
	c.Log.SaveCallbacks = &journal.SaveCallbacks{Begin: c.begin, Complete: c.complete}
	return c
}

func TestWhichWritesStartOnceTheCommandHasEnded(t *testing.T) {
	for name, c := range map[string]struct {
		entry  journal.Entry
		starts bool
	}{
		"a creation":                      {journal.Entry{Action: mutation.Create}, false},
		"a new revision":                  {journal.Entry{Action: mutation.Create, IsBookkeeping: true}, false},
		"the deletion of a recreation":    {journal.Entry{Action: mutation.Recreate, IsDeletion: true}, false},
		"the creation that must follow":   {journal.Entry{Action: mutation.Recreate}, true},
		"the mark that a revision failed": {journal.Entry{Action: mutation.Update, IsBookkeeping: true}, true},
	} {
		folder, abandon := owned(t)
		call := callIn(folder)
		Must(t, call.Log.Append(&c.entry))
		Must(t, abandon())
		Equal(t, name, !errors.Is(call.Log.Append(&c.entry), ErrHawserExited), c.starts)
	}
}

func TestOnlyARollbackGoesOnOnceAnsibleHasEnded(t *testing.T) {
	folder, release := owned(t)
	starts := func(undoes bool) bool {
		return callIn(folder).Log.Append(&journal.Entry{Action: mutation.Update, IsRollback: undoes}) == nil
	}
	Must(t, folder.MarkAnsibleExited())
	Equal(t, "while the command waits", []bool{starts(false), starts(true)}, []bool{false, true})
	Must(t, release())
	Equal(t, "once the command has ended", starts(true), false)
}

func TestTheJournalOfAKilledCallHasItsWriteAndItsSecrets(t *testing.T) {
	folder, _ := owned(t)
	call := callIn(folder)
	call.Secrets.Add("a-made-up-token")
	Must(t, call.Log.Append(&journal.Entry{Action: mutation.Delete, Result: journal.Result{Outcome: journal.InDoubt}}))
	j, err := ReadJournal(folder)
	Must(t, err)
	Equal(t, "the entry", []any{j.Calls[0].Ended, j.Calls[0].Entries[0].Outcome}, []any{false, journal.InDoubt})
	Contains(t, j.Calls[0].Secrets, "a-made-up-token")
}

func TestARefusalFailsItsTaskAndReachesTheOthers(t *testing.T) {
	folder, _ := owned(t)
	call := callIn(folder)
	Must(t, call.Err())
	Must(t, call.Log.Append(&journal.Entry{Result: journal.Result{Outcome: journal.Refused, Reason: "unplanned"}}))
	_, isRefusal := errors.AsType[*plan.RefusalError](call.Err())
	result, err := call.SaveForLaterTasks(t.Context(), true)
	Must(t, err)
	Equal(t, "the task, its result and the folder", []bool{isRefusal, result.Refused, folder.HasGuardRefusal()}, []bool{true, true, true})
}

func TestAJournalThatCannotBeWrittenFailsItsTask(t *testing.T) {
	folder, _ := owned(t)
	Must(t, os.Mkdir(filepath.Join(folder.Path, "journal"), 0o700))
	call := callIn(folder)
	Contains(t, call.Log.Append(&journal.Entry{}), "no write is sent")
	Contains(t, call.Err(), "cannot write the run's journal")
}

func TestWhatApplySaysAtItsEnd(t *testing.T) {
	write := func(name string, planned int, outcome journal.WriteOutcome) journal.Entry {
		return journal.Entry{
			Ref: object.Ref{Kind: "K", Name: name}, Action: mutation.Create,
			Result: journal.Result{Outcome: outcome, PlannedWriteNumber: planned},
		}
	}
	a, b := write("a", 1, journal.Written), write("b", 2, journal.Written)
	approved := &plan.Plan{Writes: []plan.PlannedWrite{{Ref: a.Ref, Action: a.Action}, {Ref: b.Ref, Action: b.Action}}}
	const made, notMade = "These writes were made:\n  create K a\n", "These planned writes were not made:\n  create K b\n"
	for name, c := range map[string]struct {
		entries         []journal.Entry
		failed, refused bool
		want            string
	}{
		"all went well":       {[]journal.Entry{a, b}, false, false, ""},
		"a write was not run": {[]journal.Entry{a}, false, false, notMade},
		"a failure":           {[]journal.Entry{a}, true, false, made + notMade},
		"a lost answer": {
			[]journal.Entry{a, write("b", 2, journal.InDoubt)}, false, false,
			made + "These writes are in doubt, and may have been made:\n  create K b\n",
		},
		"a swallowed refusal": {
			[]journal.Entry{a, write("c", 0, journal.Refused)}, false, true, made + "The guard refused:\n  create K c: \n" + notMade,
		},
	} {
		account, err := SummariseAppliedPlan(approved, journal.FromEntries(c.entries), c.failed, false)
		Equal(t, name, []any{account, err != nil}, []any{c.want, c.refused})
	}
}

func TestIgnoreErrorsCannotHideAWriteInDoubt(t *testing.T) {
	j := journal.FromEntries([]journal.Entry{{Result: journal.Result{Outcome: journal.InDoubt}}})
	j.Calls[0].Failed = true
	_, err := SummariseAppliedPlan(&plan.Plan{}, j, false, false)
	Contains(t, err, "in doubt")
}

func TestWhenAResultSaysThatTheExecPluginFailed(t *testing.T) {
	for name, c := range map[string]struct{ pluginFailed, taskFailed, isAsync, want bool }{
		"the plugin fails the task":                      {pluginFailed: true, taskFailed: true, want: true},
		"the task fails for another reason":              {taskFailed: true},
		"the task succeeds although the plugin failed":   {pluginFailed: true},
		"an async result goes to the user as it is sent": {pluginFailed: true, taskFailed: true, isAsync: true},
	} {
		t.Run(name, func(t *testing.T) {
			call := &PluginCall{Settings: Settings{IsAsync: c.isAsync}}
			call.execPluginFailed.Store(c.pluginFailed)
			result, err := call.SaveForLaterTasks(t.Context(), c.taskFailed)
			Must(t, err)
			Equal(t, "the result", result, CallResult{ExecPluginFailed: c.want})
		})
	}
}
