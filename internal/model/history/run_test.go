package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestTheNameOfAHistory(t *testing.T) {
	for text, isValid := range map[string]bool{
		"deploy/site": true, "site": false, "/site": false, "deploy/": false, "deploy/Site": false, "a/b/c": false, "a/b.c": false,
		"a/" + strings.Repeat("b", 64): false,
	} {
		name, err := ParseName(text)
		Equal(t, text, []bool{err == nil, name.String() == text}, []bool{isValid, isValid})
	}
}

func TestWhichRunsAnUndoTakesBack(t *testing.T) {
	undoOf2 := func(outcome Outcome) []Run {
		return []Run{{Number: 2}, {Number: 3, Undoes: Range{2, 2}, FinalStatus: FinalStatus{Outcome: outcome}}}
	}
	for name, c := range map[string]struct {
		runs []Run
		from int
		want string
	}{
		"the latest run":               {[]Run{{Number: 2}, {Number: 3}}, 0, "run 3"},
		"all from a number on":         {[]Run{{Number: 2}, {Number: 3}}, 2, "runs 2 to 3"},
		"a finished undo":              {undoOf2(Succeeded), 0, "run 3"},
		"an undo that did all it can":  {undoOf2(Partial), 0, "run 3"},
		"a killed undo is finished":    {undoOf2(Unfinished), 0, "runs 2 to 3"},
		"a failed undo is finished":    {undoOf2(Failed), 0, "runs 2 to 3"},
		"a failed undo, by its number": {undoOf2(Failed), 3, "run 3"},
		"no runs":                      {nil, 0, "it has no runs"},
		"a run that is not kept":       {[]Run{{Number: 2}}, 1, "it has no run 1; it has run 2"},
		"a run that has yet to come":   {[]Run{{Number: 2}}, 3, "it has no run 3"},
		"a gap":                        {[]Run{{Number: 1}, {Number: 3}}, 1, "the record of run 2 has been deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := RangeToUndo(c.runs, c.from); err != nil {
				Contains(t, err, c.want)
			} else {
				Equal(t, "the runs", fmt.Sprint(got), c.want)
			}
		})
	}
}

func TestAnUndoOnFailureHoldsItsRunsLock(t *testing.T) {
	run, other := Run{ID: "abc", User: "me", Playbook: "site.yml"}, Run{ID: "xabc"}
	Equal(t, "who holds it", []bool{
		run.HoldsLock(run.LockHolder()), run.NewUndoOnFailure(time.Now()).HoldsLock(run.LockHolder()), run.HoldsLock(other.LockHolder()),
	}, []bool{true, true, false})
}

func TestADamagedRecordIsAnError(t *testing.T) {
	encoded, err := Batch{Call: "a", Secrets: []string{"secret"}}.Encode()
	Must(t, err)
	decoded, err := DecodeBatch(encoded)
	Equal(t, "a whole batch", []any{decoded.Secrets, err}, []any{[]string{"secret"}, nil})
	for cut := range encoded {
		_, err := DecodeBatch(encoded[:cut])
		Contains(t, err, "it is damaged")
	}
	for _, text := range []string{"", "{", "{}", `{"id": "a"}`, `{"id": "a", "number": "1"}`} {
		_, err := DecodeRun([]byte(text))
		Contains(t, err, "it is damaged")
	}
}
