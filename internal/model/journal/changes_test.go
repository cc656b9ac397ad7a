package journal

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// write returns the entry of a write between two states of an object. Each state is YAML fields, or "" for no object.
func write(t *testing.T, kind, before, after string, failure error) Entry {
	state := func(fields string) object.Object {
		return YAML(t, "{apiVersion: v1, kind: %s, metadata: {namespace: ns, name: o, uid: u}, %s}", kind, fields)
	}
	resource := object.MustBuiltinResource(kind)
	var m mutation.Mutation
	switch {
	case before == "":
		m = mutation.NewCreate(resource, state(after), mutation.Options{})
	case after == "":
		m = mutation.NewDelete(resource, state(before), metav1.DeleteOptions{})
	default:
		m = mutation.NewPatchFromDiff(resource, state(before), state(after), "", mutation.Options{})
	}
	e := NewEntry(m)
	if failure == nil {
		e.RecordResult(m, mutation.SendResult{Response: m.Target}, nil)
	} else {
		e.RecordResult(m, mutation.SendResult{}, failure)
	}
	return e
}

func summary(c *mutation.Change) string {
	if c == nil {
		return "nothing"
	}
	return strings.TrimSpace(fmt.Sprint(c.Action, " ", strings.Join(c.Notes, "; ")))
}

func TestTheNetChangeOfSomeWrites(t *testing.T) {
	const a, b = "data: {k: a}", "data: {k: b}"
	step := func(before, after string) Entry { return write(t, "ConfigMap", before, after, nil) }
	with := func(e Entry, edit func(*Entry)) Entry {
		edit(&e)
		return e
	}
	doubt := &mutation.UnknownOutcomeError{Err: errors.New("reset")}
	for name, c := range map[string]struct {
		entries []Entry
		want    string
	}{
		"a creation":                    {[]Entry{step("", a)}, "create"},
		"a creation and an update":      {[]Entry{step("", a), step(a, b)}, "create"},
		"an update that is taken back":  {[]Entry{step(a, b), step(b, a)}, "nothing"},
		"a creation that is taken back": {[]Entry{step("", a), step(a, "")}, "nothing"},
		"a deletion that is taken back": {[]Entry{step(a, ""), step("", a)}, "recreate"},
		"a rejected write":              {[]Entry{write(t, "ConfigMap", a, b, errors.New("no"))}, "nothing"},
		"a refused write":               {[]Entry{with(step(a, b), func(e *Entry) { e.Outcome = Refused })}, "nothing"},
		"a lost response":               {[]Entry{write(t, "ConfigMap", a, b, doubt)}, "update " + mutation.UnknownOutcomeNote},
		"a write of a killed engine": {
			[]Entry{with(step(a, b), func(e *Entry) { e.Result = Result{Outcome: InDoubt} })}, "update " + mutation.UnknownOutcomeNote,
		},
		"a bookkeeping object":         {[]Entry{with(step("", a), func(e *Entry) { e.IsBookkeeping = true })}, "nothing"},
		"a hidden field":               {[]Entry{with(step(a, b), func(e *Entry) { e.IgnoredPaths = []object.Path{{"data"}} })}, "nothing"},
		"a status that the write sets": {[]Entry{step("status: {k: a}", "status: {k: b}")}, "update its status changes"},
		"a controller's status": {
			[]Entry{with(step(a, a), func(e *Entry) { e.After = step(a, a+", status: {k: b}").After })}, "nothing",
		},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, name, summary(NetChange(c.entries...)), c.want)
		})
	}
}

func TestAnEditBetweenTwoWritesIsNotTheirChange(t *testing.T) {
	for name, c := range map[string]struct {
		states [4]string // the object before and after the first write, and then before and after the second
		want   string
	}{
		"a write that is taken back": {[4]string{"", "a: 1", "a: 1, theirs: 1", "theirs: 1"}, "nothing"},
		"a write that stays":         {[4]string{"", "a: 1", "a: 1, theirs: 1", "a: 2, theirs: 1"}, "[spec.a]"},
		"a field that they remove":   {[4]string{"theirs: 1", "a: 1, theirs: 1", "a: 1", "a: 2"}, "[spec.a]"},
		"a mapping that both fill":   {[4]string{"", "m: {a: 1}", "m: {a: 1, theirs: 1}", "m: {a: 2, theirs: 1}"}, "[spec.m.a]"},
		"a field that both edit":     {[4]string{"a: 0", "a: 1", "a: 5", "a: 5, b: 1"}, "[spec.a spec.b]"},
		"a list that both edit":      {[4]string{"l: [0]", "l: [0, 1]", "l: [0, 1, 5]", "l: [0, 5]"}, "[spec.l]"},
		"no other writer":            {[4]string{"a: 0", "m: {a: 1}", "m: {a: 1}", "m: {a: 1}, e: {}"}, "[spec.a spec.e spec.m.a]"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := func(i int) string { return "spec: {" + c.states[i] + "}" }
			got := "nothing"
			if change := NetChange(write(t, "Node", spec(0), spec(1), nil), write(t, "Node", spec(2), spec(3), nil)); change != nil {
				got = fmt.Sprint(object.DifferingPaths(change.Before, change.After))
			}
			Equal(t, name, got, c.want)
		})
	}
}

func TestWhichHooksAreDestroyed(t *testing.T) {
	losing := &mutation.CascadedDeletions{Deleted: []mutation.Dependant{{Ref: object.MustBuiltinResource(object.PersistentVolumeClaim).
		RefTo("ns", "data")}}}
	pods := &mutation.CascadedDeletions{Deleted: []mutation.Dependant{{Ephemeral: true}}}
	for name, c := range map[string]struct {
		kind, before, after string
		cascade             *mutation.CascadedDeletions
		want                mutation.Action
	}{
		"a first run":                      {"Pod", "", "spec: {}", nil, mutation.Create},
		"a finished pod":                   {"Pod", "spec: {}", "spec: {}", pods, mutation.Update},
		"an owner of a claim":              {"Pod", "spec: {}", "spec: {}", losing, mutation.Recreate},
		"a Service that is no hook":        {"Service", "spec: {}", "spec: {}", nil, mutation.Recreate},
		"a claim":                          {object.PersistentVolumeClaim, "spec: {}", "spec: {}", nil, mutation.Recreate},
		"a ConfigMap with a new value":     {"ConfigMap", "data: {k: a}", "data: {k: b}", nil, mutation.Update},
		"a ConfigMap that loses a key":     {"ConfigMap", "data: {k: a, added: a}", "data: {k: a}", nil, mutation.Recreate},
		"a hook that could not be created": {"Pod", "spec: {}", "", nil, mutation.Delete},
	} {
		t.Run(name, func(t *testing.T) {
			var entries []Entry
			if c.before != "" {
				entries = append(entries, write(t, c.kind, c.before, "", nil))
				entries[0].Cascade = c.cascade
				if !strings.Contains(name, "no hook") {
					entries[0].Before.Set("pre-upgrade", "metadata", "annotations", object.HelmHookAnnotation)
				}
			}
			if c.after != "" {
				entries = append(entries, write(t, c.kind, "", c.after, nil))
			}
			entries[0].HookEvents = "pre-upgrade"
			Equal(t, name, NetChange(entries...).Action, c.want)
		})
	}
}

func TestARecreationSaysWhetherItLeavesOrphans(t *testing.T) {
	live := YAML(t, "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}")
	for policy, want := range map[metav1.DeletionPropagation]bool{"Orphan": true, "Background": false} {
		deletion := NewEntry(mutation.NewDelete(object.MustBuiltinResource("StatefulSet"),
			live, metav1.DeleteOptions{PropagationPolicy: &policy}))
		Equal(t, string(policy), NetChange(deletion, write(t, "StatefulSet", "", "spec: {}", nil)).OrphansDependants, want)
	}
}

func TestAHookKeepsItsEarlierRunThatWasDeleted(t *testing.T) {
	run := write(t, "Pod", "", "spec: {}", nil)
	run.HookEvents, run.PreviousHook = "pre-upgrade", YAML(t, "{kind: Pod}")
	change := NetChange(run)
	Equal(t, "action and earlier hook", []any{change.Action, change.PreviousHook}, []any{mutation.Create, run.PreviousHook})
}

func TestChangesAreInTheOrderOfTheirPositions(t *testing.T) {
	second, first := write(t, "Secret", "", "data: {}", nil), write(t, "ConfigMap", "", "data: {}", nil)
	second.Position = 1
	changes := NetChanges([]Entry{second, first})
	Equal(t, "kinds", []string{changes[0].Kind, changes[1].Kind}, []string{"ConfigMap", "Secret"})
}

func TestAWriteIsNotLoggedIfItsEntryCannotBeStored(t *testing.T) {
	full := errors.New("the disk is full")
	log := &Log{SaveCallbacks: &SaveCallbacks{Begin: func(Entry) error { return full }}}
	Contains(t, log.Append(&Entry{}), "full")
	Equal(t, "entries", len(log.Entries()), 0)
	Contains(t, log.Err(), "full")
}

func TestRecordsAddUp(t *testing.T) {
	j := Decode([][]byte{
		[]byte(`{"step":"s","fields":{"name":"deploy","reached":true}}`),
		[]byte(`{"call":"c","entry":0,"fields":{"action":"create","outcome":"in doubt","request":{"object":{"n":9007199254740993}}}}`),
		[]byte(`{"call":"c","entry":1,"fields":{"action":"delete","outcome":"in doubt"}}`),
		[]byte(`{"call":"c","entry":0,"fields":{"outcome":"written"}}`),
		[]byte(`{"step":"s","fields":{"failed":true}}`),
		[]byte(`{"fields":{"ended":true}}`),
	})
	entries := j.Calls[0].Entries
	Equal(t, "the step", []any{j.Steps[0].Name, j.Steps[0].ModuleWasCalled, j.Steps[0].Failed}, []any{"deploy", true, true})
	Equal(t, "the entries", []any{entries[0].Action, entries[0].Outcome, entries[1].Outcome}, []any{"create", Written, InDoubt})
	Contains(t, entries[0].Request, "9007199254740993")
	Equal(t, "complete", j.IsComplete(), true)
	Equal(t, "complete with a damaged record", Decode([][]byte{[]byte(`{"fields":{"ended":true}}`), []byte(`{`)}).IsComplete(), false)
}
