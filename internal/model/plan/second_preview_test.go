package plan

import (
	"encoding/json"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// runOf returns the journal of a preview with one task, which used a random value or the clock.
func runOf(drawn journal.Nondeterminism, entries ...journal.Entry) *journal.Journal {
	for i := range entries {
		entries[i].Number = i
	}
	return &journal.Journal{
		Steps: []*journal.Step{{Key: "s", Task: someTask, Guarded: true, ModuleWasCalled: true, Nondeterminism: drawn}},
		Calls: []*journal.PluginCall{{Step: "s", Task: someTask, Entries: entries}},
	}
}

// planOfTwo returns the plan of a first preview, after marking what differs in a second preview.
func planOfTwo(t *testing.T, drawn journal.Nondeterminism, first, second []journal.Entry) *Plan {
	j := runOf(drawn, first...)
	for _, record := range ComparePreviews(j, runOf(drawn, second...)).Records {
		if record.Entry == nil {
			Must(t, json.Unmarshal(record.Fields, j.Steps[0]))
			continue
		}
		if call := j.Calls[0]; *record.Entry == len(call.Entries) {
			call.Entries = append(call.Entries, journal.Entry{})
		}
		Must(t, json.Unmarshal(record.Fields, &j.Calls[0].Entries[*record.Entry]))
	}
	return New(j)
}

func TestWhatAPlanOfTwoPreviewsAdmits(t *testing.T) {
	type change [3]string // the object's name, and its data before and after the write
	for name, c := range map[string]struct {
		first, second, real change
		allowed             bool
	}{
		"a third random value": {
			change{"a", "", "k: x, p: one"}, change{"a", "", "k: x, p: two"}, change{"a", "", "k: x, p: six"}, true,
		},
		"another fixed value beside a random one": {
			change{"a", "", "k: x, p: one"}, change{"a", "", "k: x, p: two"}, change{"a", "", "k: z, p: six"}, false,
		},
		"other text around a random value": {
			change{"a", "", "p: one@here"}, change{"a", "", "p: two@here"}, change{"a", "", "p: six@there"}, false,
		},
		"a third random key": {
			change{"a", "", "k: x, r1: x"}, change{"a", "", "k: x, r2: x"}, change{"a", "", "k: x, r3: x"}, true,
		},
		"a value beside a random key": {
			change{"a", "", "k: x, r1: x"}, change{"a", "", "k: x, r2: x"}, change{"a", "", "k: z, r3: x"}, false,
		},
		"another key beside a dated one": {
			change{"a", "", "at-1: x"}, change{"a", "", "at-2: x"}, change{"a", "", "at-3: x, admin: x"}, false,
		},
		"a name that ends otherwise": {
			change{"1-viewer", "", "k: x"}, change{"2-viewer", "", "k: x"}, change{"3-admin", "", "k: x"}, false,
		},
		"a key beside a random key": {
			change{"a", "", "k: x, r: x"}, change{"a", "", "k: x"}, change{"a", "", "k: x, more: x"}, false,
		},
		"a third name": {
			change{"run-1", "", "k: x"}, change{"run-2", "", "k: x"}, change{"run-3", "", "k: x"}, true,
		},
		"a name that begins otherwise": {
			change{"run-1", "", "k: x"}, change{"run-2", "", "k: x"}, change{"other-3", "", "k: x"}, false,
		},
		"a live object chosen by chance": {
			change{"old-1", "k: x", ""}, change{"old-2", "k: x", ""}, change{"old-2", "k: x", ""}, false,
		},
		"a field that the cluster has moved between the two": {
			change{"a", "k: x, o: one", "k: z, o: one"}, change{"a", "k: x, o: two", "k: z, o: two"},
			change{"a", "k: x, o: two", "k: z, o: six"}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			of := func(one change) []journal.Entry { return []journal.Entry{write(t, one[0], one[1], one[2])} }
			p := planOfTwo(t, journal.Nondeterminism{Random: true}, of(c.first), of(c.second))
			Equal(t, name, try(guardOf(t, p), of(c.real)[0]) == admitted, c.allowed)
		})
	}
}

func TestWhichWritesOfTheSecondPreviewAloneArePlanned(t *testing.T) {
	for name, c := range map[string]struct {
		drawn         journal.Nondeterminism
		before, after string
		planned       int
	}{
		"an update by chance":       {journal.Nondeterminism{Random: true}, "k: x", "k: z", 1},
		"an update at a later time": {journal.Nondeterminism{Random: true, Clock: true}, "k: x", "k: z", 0},
		"an update after drift":     {journal.Nondeterminism{}, "k: x", "k: z", 0},
		"a creation":                {journal.Nondeterminism{Random: true}, "", "k: z", 0},
		"a deletion":                {journal.Nondeterminism{Random: true}, "k: x", "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := planOfTwo(t, c.drawn, nil, []journal.Entry{write(t, "a", c.before, c.after)})
			Equal(t, name, len(p.Writes), c.planned)
			Must(t, p.CheckPreview(runOf(c.drawn)))
		})
	}
}

func TestAWriteOfTheSecondPreviewAloneLeavesTheFirstIncomplete(t *testing.T) {
	for drawn, want := range map[journal.Nondeterminism]int{{Random: true}: 1, {Random: true, Clock: true}: 1, {Clock: true}: 0} {
		first := runOf(drawn)
		first.Check = true
		for _, record := range ComparePreviews(first, runOf(drawn, write(t, "a", "", "k: x"))).Records {
			Must(t, json.Unmarshal(record.Fields, first.Steps[0]))
		}
		Equal(t, JSON(drawn), len(first.FindUnpreviewedTasks().Incomplete), want)
	}
}

func TestRandomNamesAreMatchedByTheirContent(t *testing.T) {
	p := planOfTwo(t, journal.Nondeterminism{Random: true},
		[]journal.Entry{write(t, "x-1", "", "k: a"), write(t, "x-2", "", "k: b")},
		[]journal.Entry{write(t, "x-3", "", "k: b"), write(t, "x-4", "", "k: a")})
	Equal(t, "the unknown fields", [][]string{p.Writes[0].Unknown, p.Writes[1].Unknown}, [][]string{{"metadata.name"}, {"metadata.name"}})
}

func TestARandomNamespaceIsOneThatTheRunCreates(t *testing.T) {
	in := func(namespace string) []journal.Entry {
		inside := configMap(t, "a", "k: x")
		inside.Set(namespace, "metadata", "namespace")
		return []journal.Entry{step(nil, YAML(t, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", namespace)), step(nil, inside)}
	}
	g := guardOf(t, planOfTwo(t, journal.Nondeterminism{Random: true}, in("test-1"), in("test-2")))
	Equal(t, "in a namespace that was there", try(g, in("test-production")[1]), Unplanned)
	Equal(t, "in the new one", []RefusalCause{try(g, in("test-3")[0]), try(g, in("test-3")[1])}, []RefusalCause{admitted, admitted})
}

func TestATaskThatTheSecondPreviewHasNotReachedIsMissed(t *testing.T) {
	first := runOf(journal.Nondeterminism{}, write(t, "a", "", "k: x"))
	Equal(t, "reached", len(ComparePreviews(first, first).MissedSteps), 0)
	Equal(t, "not reached", len(ComparePreviews(first, &journal.Journal{}).MissedSteps), 1)
}
