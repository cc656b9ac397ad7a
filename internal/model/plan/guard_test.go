package plan

import (
	"errors"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhatTheGuardAdmits(t *testing.T) {
	for name, c := range map[string]struct {
		object, before, after string
		want                  RefusalCause
	}{
		"the planned creation":                    {"new", "", "k: a, at: x", admitted},
		"another value of an ignored field":       {"new", "", "k: a, at: later", admitted},
		"another value":                           {"new", "", "k: b, at: x", DifferentValue},
		"one more field":                          {"new", "", "k: a, more: a", DifferentValue},
		"an update of an object that appeared":    {"new", "k: z", "k: a", DifferentAction},
		"the planned update":                      {"old", "k: a, o: a", "k: b, o: a", admitted},
		"an edit of a field that is left alone":   {"old", "k: a, o: z", "k: b, o: z", admitted},
		"a note that a controller has added":      {"old, annotations: {seen: x}", "k: a, o: a", "k: b, o: a", admitted},
		"an edit of the field that is written":    {"old", "k: z, o: a", "k: b, o: a", LiveObjectChanged},
		"an update that overwrites another's":     {"old", "k: a, o: z", "k: b, o: a", LiveObjectChanged},
		"an update that also removes a field":     {"old", "k: a, o: a", "k: b", DifferentValue},
		"a successor of the same name":            {"old, uid: other", "k: a, o: a", "k: b, o: a", LiveObjectChanged},
		"a deletion for an update":                {"old", "k: a, o: a", "", DifferentAction},
		"the planned deletion":                    {"gone", "k: a", "", admitted},
		"a deletion after a finalizer was added":  {"gone, finalizers: [a/b]", "k: a", "", admitted},
		"a deletion of content that has changed":  {"gone", "k: z", "", LiveObjectChanged},
		"a deletion of content that has grown":    {"gone", "k: a, more: a", "", LiveObjectChanged},
		"a deletion of another object":            {"other", "k: a", "", Unplanned},
		"an unplanned write that changes nothing": {"other", "k: a", "k: a", admitted},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, try(guardOf(t, example(t)), write(t, c.object, c.before, c.after)), c.want)
		})
	}
}

func TestAPlannedWriteIsUsedOnce(t *testing.T) {
	for outcome, want := range map[journal.WriteOutcome]RefusalCause{journal.Written: AlreadyMade, journal.Rejected: admitted} {
		state := loaded(t, example(t))
		first := write(t, "new", "", "k: a")
		first.Outcome = outcome
		try(NewGuard(state, here, GuardedTask{Task: someTask}), first)
		Equal(t, "again after it was "+string(outcome),
			try(NewGuard(state, here, GuardedTask{Task: someTask}), write(t, "new", "", "k: a")),
			want)
	}
	g := guardOf(t, example(t))
	try(g.CopyForDryRun(), write(t, "new", "", "k: a"))
	Equal(t, "after a rehearsal", try(g, write(t, "new", "", "k: a")), admitted)
}

func TestAPatchThatChangesNothingUsesUpNoPlannedWrite(t *testing.T) {
	for name, c := range map[string]struct {
		planned      PlannedWrite
		after        string
		whole, wants bool
	}{
		"a patch that changes a field":   {PlannedWrite{HashedEdit: HashedEdit{After: FieldHashes{"data.k": "x"}}}, "k: b", false, true},
		"a patch that changes nothing":   {PlannedWrite{HashedEdit: HashedEdit{After: FieldHashes{"data.k": "x"}}}, "k: a", false, false},
		"an apply, which may drop a key": {PlannedWrite{HashedEdit: HashedEdit{After: FieldHashes{"data.k": "x"}}}, "k: a", true, true},
		"the planned write is optional": {
			PlannedWrite{HashedEdit: HashedEdit{After: FieldHashes{"data.k": "x"}}, Optional: true}, "k: a", false, true,
		},
		"only a webhook was to change it": {PlannedWrite{}, "k: a", false, true},
	} {
		t.Run(name, func(t *testing.T) {
			e := write(t, "old", "k: a", c.after)
			e.Request.SetsAllFields = c.whole
			c.planned.Ref, c.planned.Action = e.Ref, e.Action
			Equal(t, name, c.planned.hasSameTargetAndAction(e), c.wants)
		})
	}
}

func TestWhoMayMakeAPlannedWrite(t *testing.T) {
	for name, c := range map[string]struct {
		caller GuardedTask
		want   RefusalCause
	}{
		"its own task":             {GuardedTask{Task: someTask}, admitted},
		"a fork for another host":  {GuardedTask{Task: journal.Task{ID: "1", Host: "other"}}, admitted},
		"another task on its host": {GuardedTask{Task: journal.Task{ID: "2", Host: "h"}}, DifferentTask},
		"a host where it was not previewed": {
			GuardedTask{Task: journal.Task{ID: "1", Host: "other"}, NotReachedByPreview: true}, DifferentTask,
		},
		"its own task after another refusal": {
			GuardedTask{Task: someTask, HasRunBeenRefused: func() bool { return true }}, DeletionAfterRefusal,
		},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, try(NewGuard(loaded(t, example(t)), here, c.caller), write(t, "gone", "k: a", "")), c.want)
		})
	}
}

func TestAfterARefusal(t *testing.T) {
	undoing := write(t, "new", "k: a", "")
	undoing.IsRollback = true
	scaling := write(t, "old", "k: a, o: a", "k: b, o: a")
	scaling.Cascade = &mutation.CascadedDeletions{Deleted: []mutation.Dependant{claim("data-1")}}
	for name, c := range map[string]struct {
		next journal.Entry
		want RefusalCause
	}{
		"a planned update goes on":                       {write(t, "old", "k: a, o: a", "k: b, o: a"), admitted},
		"a planned deletion is refused":                  {write(t, "gone", "k: a", ""), DeletionAfterRefusal},
		"an update that deletes a claim is refused":      {scaling, DeletionAfterRefusal},
		"a rescue's deletion of a new object is refused": {write(t, "new", "k: a", ""), DeletionAfterRefusal},
		"a failed release takes back what it added":      {undoing, admitted},
	} {
		t.Run(name, func(t *testing.T) {
			g := guardOf(t, example(t))
			try(g, write(t, "new", "", "k: a"))
			Equal(t, "the first refusal", try(g, write(t, "unplanned", "", "k: a")), Unplanned)
			Equal(t, name, try(g, c.next), c.want)
		})
	}
}

func TestWhatPutsAnObjectBack(t *testing.T) {
	terminating := func(finalizers, data string) object.Object {
		return configMap(t, "gone, deletionTimestamp: now, finalizers: ["+finalizers+"]", data)
	}
	for name, c := range map[string]struct {
		next journal.Entry
		want RefusalCause
	}{
		"the old value":                               {write(t, "old", "k: b, o: a", "k: a, o: a"), admitted},
		"the old value beside another's edit":         {write(t, "old", "k: b, o: z", "k: a, o: z"), admitted},
		"a third value":                               {write(t, "old", "k: b, o: a", "k: c, o: a"), AlreadyMade},
		"the old value and one more field":            {write(t, "old", "k: b, o: a", "k: a, o: a, more: a"), AlreadyMade},
		"the deletion of what the run created":        {write(t, "new", "k: a", ""), admitted},
		"the deletion of another object of that name": {write(t, "new, uid: other", "k: a", ""), DifferentAction},
		"the creation of what the run deleted":        {write(t, "gone", "", "k: a"), admitted},
		"a recreation with other content":             {write(t, "gone", "", "k: z"), DifferentAction},
		"a recreation without the content":            {write(t, "gone", "", " "), DifferentAction},
		"taking a finalizer off a deleted object":     {step(terminating("a/b", "k: a"), terminating("", "k: a")), admitted},
		"another edit of a deleted object":            {step(terminating("a/b", "k: a"), terminating("", "k: z")), DifferentAction},
	} {
		t.Run(name, func(t *testing.T) {
			g := guardOf(t, example(t))
			for _, e := range []journal.Entry{write(t, "new", "", "k: a"), write(t, "old", "k: a, o: a", "k: b, o: a"),
				write(t, "gone", "k: a", "")} {
				Equal(t, "a planned write", try(g, e), admitted)
			}
			Equal(t, name, try(g, c.next), c.want)
		})
	}
}

func TestAnEarlierEditLeavesTheRestOfAnObjectBound(t *testing.T) {
	edit, deletion := write(t, "c", "k: a, o: a", "k: b, o: a"), write(t, "c", "k: b, o: a", "")
	deletion.BeforeIsSimulated, deletion.Stored = true, edit.Before
	for other, want := range map[string]RefusalCause{"a": admitted, "theirs": LiveObjectChanged} {
		g := guardOf(t, planOf(edit, deletion))
		Equal(t, "the edit", try(g, write(t, "c", "k: a, o: "+other, "k: b, o: "+other)), admitted)
		Equal(t, "the deletion with o: "+other, try(g, write(t, "c", "k: b, o: "+other, "")), want)
	}
}

func TestADeletionOfWhatThePreviewCreatedDoesNotDeleteAnotherObject(t *testing.T) {
	deletion := write(t, "c", "k: a", "")
	deletion.BeforeIsSimulated = true
	g := guardOf(t, planOf(write(t, "c", "", "k: a"), deletion))
	Equal(t, "a write that changes nothing of it", try(g, write(t, "c", "k: a", "k: a")), admitted)
	Equal(t, "its deletion", try(g, write(t, "c", "k: a", "")), LiveObjectChanged)
}

func TestACreationWaitsForTheRunsOwnDeletion(t *testing.T) {
	creation := write(t, "c", "", "k: b")
	creation.BeforeIsSimulated = true
	g := guardOf(t, planOf(write(t, "c", "k: a", ""), creation))
	Equal(t, "before the deletion", g.MustWaitForDeletion(configMap(t, "c", "k: a")), false)
	try(g, write(t, "c", "k: a", ""))
	Equal(t, "while a finalizer keeps it", g.MustWaitForDeletion(configMap(t, "c", "k: a")), true)
	Equal(t, "for a stranger's successor", g.MustWaitForDeletion(configMap(t, "c, uid: other", "k: a")), false)
}

func TestListsThatAnotherWriterHasAddedTo(t *testing.T) {
	pod := func(containers string) object.Object {
		return YAML(t, "{apiVersion: v1, kind: Pod, metadata: {namespace: ns, name: p, uid: u}, spec: {containers: [%s]}}", containers)
	}
	const app1, app2, app3 = "{name: app, image: a1}", "{name: app, image: a2}", "{name: app, image: a3}"
	const log, sidecar = ", {name: log, image: l}", "{name: side, image: s}, "
	for name, c := range map[string]struct {
		before, after string
		allowed       bool
	}{
		"the same list":                      {app1 + log, app2 + log, true},
		"a sidecar in front":                 {sidecar + app1 + log, sidecar + app2 + log, true},
		"another image behind a sidecar":     {sidecar + app1 + log, sidecar + app3 + log, false},
		"an image that they changed as well": {sidecar + app3 + log, sidecar + app2 + log, false},
		"a write that drops their sidecar":   {sidecar + app1 + log, app2 + log, false},
		"a write that changes the order":     {sidecar + app1 + log, app2 + ", " + sidecar + log[2:], false},
	} {
		t.Run(name, func(t *testing.T) {
			g := guardOf(t, planOf(step(pod(app1+log), pod(app2+log))))
			Equal(t, name, try(g, step(pod(c.before), pod(c.after))) == admitted, c.allowed)
		})
	}
}

func TestAnApplyDropsOnlyWhatThePlanHas(t *testing.T) {
	apply := func(owned string) journal.Entry {
		live := configMap(t, "c, managedFields: [{manager: m, operation: Apply, fieldsV1: {'f:data': {"+owned+"}}}]", "k: a, o: a")
		m := mutation.NewApply(resourceOf(live), live, configMap(t, "c", "k: b"), mutation.Options{FieldManager: "m"})
		e := entryOf(m)
		e.After = configMap(t, "c", "k: b")
		return e
	}
	p := planOf(apply("'f:k': {}"))
	Equal(t, "the planned apply", try(guardOf(t, p), apply("'f:k': {}")), admitted)
	Equal(t, "one that now drops a field", try(guardOf(t, p), apply("'f:k': {}, 'f:o': {}")), DifferentValue)
}

func TestHostsMayMakeASharedObjectInAnyOrder(t *testing.T) {
	on := func(host string) journal.Task { return journal.Task{ID: "1", Host: host} }
	byTurns := func(first, second string) *journal.Journal {
		update := write(t, "shared", first+": x", first+": x, "+second+": x")
		update.BeforeIsSimulated = true
		return &journal.Journal{Calls: []*journal.PluginCall{
			{Task: on(first), Entries: []journal.Entry{write(t, "shared", "", first+": x")}},
			{Task: on(second), Entries: []journal.Entry{update}},
		}}
	}
	p := New(byTurns("a", "b"))
	Must(t, p.CheckPreview(byTurns("b", "a")))
	Contains(t, p.CheckPreview(byTurns("c", "a")), "data.c")
	for name, c := range map[string]struct {
		before, after string
		allowed       bool
	}{
		"the second host creates it":      {"", "b: x", true},
		"with another value":              {"", "b: other", false},
		"without its own part":            {"", " ", false},
		"it removes the other one's part": {"a: x", "b: x", false},
		"it deletes the object":           {"a: x", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewGuard(loaded(t, p), here, GuardedTask{Task: on("b")})
			Equal(t, name, try(g, write(t, "shared", c.before, c.after)) == admitted, c.allowed)
		})
	}
}

func TestForksMayRaceForOneName(t *testing.T) {
	on := func(state KeyValueStore, host string) *Guard {
		return NewGuard(state, here, GuardedTask{Task: journal.Task{ID: "1", Host: host}})
	}
	state := loaded(t, example(t))
	first, second := write(t, "new", "", "k: a"), write(t, "new", "", "k: a")
	Must(t, on(state, "h").CheckWrite(&first))
	Equal(t, "the same host, while it is on its way", try(on(state, "h"), second), AlreadyMade)
	Must(t, on(state, "other").CheckWrite(&second))
	second.Outcome = journal.Rejected
	Must(t, errors.Join(on(state, "h").RecordResult(first), on(state, "other").RecordResult(second)))
	Equal(t, "the loser, once it has been made", try(on(state, "other"), write(t, "new", "", "k: a")), AlreadyMade)

	Equal(t, "a deletion", try(on(state, "h"), write(t, "gone, uid: u", "k: a", "")), admitted)
	Equal(t, "the same one by another fork", try(on(state, "other"), write(t, "gone, uid: u", "k: a", "")), admitted)
	Equal(t, "that of a successor", try(on(state, "other"), write(t, "gone, uid: next", "k: a", "")), AlreadyMade)

	generated := func(name string) journal.Entry { return write(t, name+", generateName: job-", "", "k: a") }
	state = loaded(t, planOf(generated("job-a")))
	Must(t, on(state, "h").CheckWrite(new(generated("job-a"))))
	Equal(t, "a random name, while it is on its way", try(on(state, "other"), generated("job-b")), AlreadyMade)
}
