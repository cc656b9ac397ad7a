package history

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// update returns the entry of an update of a ConfigMap that had a resourceVersion, as it is stored before the write.
func update(t *testing.T, call string, number int, name string, version int) Entry {
	const yaml = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, uid: u, resourceVersion: '%d'}, data: {k: v%[2]d}}"
	before := YAML(t, yaml, name, version)
	return Entry{
		Source: Source{Call: call}, Ref: before.Ref(), Action: mutation.Update, Before: before,
		Result: Result{Number: number, Outcome: journal.InDoubt, After: YAML(t, yaml, name, version+1)},
	}
}

func made(e Entry) Entry {
	e.Outcome = journal.Written
	return e
}

func TestBatchesAreCombinedInTheOrderOfTheWrites(t *testing.T) {
	first := Batch{Call: "a", Entries: []Entry{update(t, "a", 0, "x", 5)}}
	answer := func(outcome journal.WriteOutcome) Batch {
		return Batch{Call: "a", Number: 1, Results: []Result{{Outcome: outcome}}}
	}
	final := Batch{Entries: []Entry{made(first.Entries[0])}}
	for name, c := range map[string]struct {
		batches []Batch
		want    string
	}{
		"a write without an answer is in doubt":  {[]Batch{first}, "a0?"},
		"an answer completes its write":          {[]Batch{answer(journal.Written), first}, "a0"},
		"a rejected write is dropped":            {[]Batch{first, answer(journal.Rejected)}, ""},
		"a missing batch is damage":              {[]Batch{answer(journal.Written)}, ErrDamaged.Error()},
		"a final batch wins over what is left":   {[]Batch{final, first}, "a0"},
		"a final batch needs no replaced batch":  {[]Batch{final, answer(journal.Written)}, "a0"},
		"calls are in the order of their starts": {[]Batch{{Call: "b", Entries: []Entry{update(t, "b", 0, "y", 1)}}, first}, "a0? b0?"},
		"a later call may have written first":    {[]Batch{first, {Call: "b", Entries: []Entry{update(t, "b", 0, "x", 4)}}}, "b0? a0?"},
	} {
		t.Run(name, func(t *testing.T) {
			combined, err := CombineBatches(c.batches)
			var words []string
			if err != nil {
				words = append(words, err.Error())
			}
			for _, e := range combined.Entries {
				words = append(words, fmt.Sprint(e.Source.Call, e.Number, map[journal.WriteOutcome]string{journal.InDoubt: "?"}[e.Outcome]))
			}
			Equal(t, "the entries", strings.Join(words, " "), c.want)
		})
	}
}

// kubectl's patches have no precondition, so several forks can start from one state, and all succeed.
func TestRacingWritesEachStartWhereTheLastOneEnded(t *testing.T) {
	var batches []Batch
	for call, version := range map[string]int{"a": 8, "b": 6, "c": 7} {
		e := made(update(t, call, 0, "x", 5))
		e.After = update(t, call, 0, "x", version).Before
		batches = append(batches, Batch{Call: call, Entries: []Entry{e}})
	}
	combined, err := CombineBatches(batches)
	Must(t, err)
	var steps []string
	for _, e := range combined.Entries {
		steps = append(steps, e.Before.String("data", "k")+">"+e.After.String("data", "k"))
	}
	Equal(t, "the writes", steps, []string{"v5>v6", "v6>v7", "v7>v8"})
}

func TestWhichRunsNeedNoRecord(t *testing.T) {
	record := func(number int, before, after string) Entry {
		return made(Entry{
			Ref: object.Ref{Name: fmt.Sprint(number)}, IsBookkeeping: true,
			Revision: &Revision{Release: "app", Number: number, StatusBefore: before, StatusAfter: after},
		})
	}
	unchanged := made(update(t, "a", 0, "x", 1))
	unchanged.After = unchanged.Before
	repeated := []Entry{record(2, "", "pending-upgrade"), record(1, "deployed", "superseded"), record(2, "pending-upgrade", "deployed")}
	for name, c := range map[string]struct {
		outcome Outcome
		entries []Entry
		want    bool
	}{
		"no write":                          {Succeeded, nil, true},
		"a write that changed nothing":      {Succeeded, []Entry{unchanged}, true},
		"an update":                         {Succeeded, []Entry{made(update(t, "a", 0, "x", 1))}, false},
		"an update in doubt":                {Failed, []Entry{update(t, "a", 0, "x", 1)}, false},
		"the record of a set":               {Succeeded, []Entry{made(Entry{IsBookkeeping: true})}, false},
		"a revision that repeats the last":  {Succeeded, repeated, true},
		"such a revision in a failed run":   {Failed, repeated, false},
		"a failed revision that is ignored": {Succeeded, []Entry{record(2, "", "failed")}, false},
		"a rollback":                        {Succeeded, append([]Entry{record(2, "", "pending-rollback")}, repeated[1:]...), false},
		"an upgrade after a failed one": {
			Succeeded, []Entry{record(3, "", "pending-upgrade"), record(1, "deployed", "superseded"),
				record(3, "pending-upgrade", "deployed")}, false,
		},
		"a release without objects": {Succeeded, []Entry{record(1, "", "deployed")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "it changes nothing", Run{FinalStatus: FinalStatus{Outcome: c.outcome}}.ChangesNothing(c.entries), c.want)
		})
	}
}
