package report

import (
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
)

func TestAnUndoIsCalledWholeOnlyIfItIs(t *testing.T) {
	one := []string{"a line"}
	for want, c := range map[string]struct {
		verdict    UndoVerdict
		hasChanges bool
	}{
		"Undo of run 1: COUNTS":              {UndoVerdict{Conflicts: one, IsForced: true}, true},
		"Undo of only part of run 1: COUNTS": {UndoVerdict{CannotComeBack: one}, true},
		"Nothing of run 1 is left to undo.":  {UndoVerdict{}, false},

		"The undo of run 1 only waits for deletions that have begun.":         {UndoVerdict{StillBeingDeleted: one}, false},
		"Part of run 1 is not undone, and nothing more is written.":           {UndoVerdict{LeftInPlace: one}, false},
		"Later changes conflict with the undo of run 1. With --force: COUNTS": {UndoVerdict{Conflicts: one}, true},
	} {
		c.verdict.Runs = "run 1"
		Equal(t, "the headline", c.verdict.headline("COUNTS", c.hasChanges), want)
	}
}

func TestTheSecretThatANewOneHasReplaced(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"a whole value":          {"earlier-one", "NEW", "earlier-one"},
		"part of a line":         {"a: 1\nurl: x/earlier-one/y", "a: 2\nurl: x/NEW/y", "earlier-one"},
		"a placeholder":          {"TODO", "NEW", ""},
		"a line that was added":  {"a line that stays", "a line that stays\nNEW", ""},
		"a line that is another": {"user: earlier-one", "key: NEW", ""},
	} {
		Equal(t, name, replacedBy("NEW", c.before, c.after), c.want)
	}
}

func TestTheListOfRunsKeepsUsersTextAsText(t *testing.T) {
	list, started := RunList{History: "deploy/site"}, time.Date(2027, 1, 4, 9, 30, 0, 0, time.UTC)
	list.Add(history.Run{
		Number: 1, Started: started, User: "me@ci", Playbook: "<b>a|b\x1b.yml", Commit: "0123456789abcdef-dirty",
		FinalStatus: history.FinalStatus{Outcome: history.Failed}, Counts: history.Counts{Update: 2},
	}, false, false)
	list.Add(history.Run{Number: 2, Undoes: history.Range{From: 1, To: 1}}, false, false)
	list.Add(history.Run{Number: 3}, true, false)
	list.Add(history.Run{Number: 4}, false, true)
	Contains(t, list.Text(false), "2027-01-04 09:30:00 UTC", "0123456789ab-dirty", "failed", "2 updated", "undo of run 1", "unfinished",
		"running", "unreadable")
	Lacks(t, list.Text(false)+list.HTML()+list.Markdown(0), "\x1b")
	Lacks(t, list.HTML(), "<b>")
	Lacks(t, list.Markdown(0), "<b>", "a|b")
}
