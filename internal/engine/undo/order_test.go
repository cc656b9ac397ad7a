package undo

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
)

func configMap(t *testing.T, name, metadata string) object.Object {
	return YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: ns, name: %s, uid: %[1]s, %s}}", name, metadata)
}

func TestTheOrderOfTheWritesOfAStep(t *testing.T) {
	// Each word is a write: + makes an object and - deletes it. "a<b" means that b owns a.
	const many = "+c +d +e +f +g +h +i +j +k +l"
	for name, c := range map[string]struct{ writes, want string }{
		"a few writes keep their order":            {"-a +b -c", "-a +b -c"},
		"of many, the deletions come last":         {"-a " + many, many + " -a"},
		"an owner is made before its dependant":    {"+a<b +b", "+b +a"},
		"an owner is deleted after its dependant":  {"-b -a<b", "-a -b"},
		"objects that own each other still go out": {"+a<b +b<a", "+a +b"},
	} {
		t.Run(name, func(t *testing.T) {
			var writes []pendingWrite
			for word := range strings.FieldsSeq(c.writes) {
				name, owner, _ := strings.Cut(word[1:], "<")
				state := configMap(t, name, fmt.Sprintf("ownerReferences: [{uid: %q}]", owner))
				writes = append(writes, pendingWrite{revert.Object{Ref: state.Ref()}, state, word[0] == '-'})
			}
			var got []string
			for _, batch := range inBatches(writes) {
				for _, w := range batch {
					got = append(got, map[bool]string{false: "+", true: "-"}[w.isDeletion]+w.Ref.Name)
				}
			}
			Equal(t, "the writes", strings.Join(got, " "), c.want)
		})
	}
}

func TestWhichDeletionsOfTheRunAreWaitedFor(t *testing.T) {
	old, terminating := configMap(t, "a", ""), configMap(t, "a", "deletionTimestamp: x")
	for name, c := range map[string]struct {
		outcome    journal.WriteOutcome
		isCascaded bool
		live       object.Object
		waited     time.Duration
		want       bool
	}{
		"an object that is gone":                   {journal.Written, false, nil, 0, false},
		"an object with a finalizer":               {journal.Written, false, terminating, time.Hour, true},
		"a new object of that name":                {journal.Written, false, configMap(t, "b", "deletionTimestamp: x"), 0, false},
		"a deletion that was not made":             {journal.InDoubt, false, old, 0, false},
		"a dependant that has yet to be collected": {journal.InDoubt, true, old, 0, true},
		"a dependant that has outlived its owner":  {journal.Written, true, old, collectionDelay, false},
	} {
		e := history.Entry{IsDeletion: true, IsCascaded: c.isCascaded, Before: old, Result: history.Result{Outcome: c.outcome}}
		Equal(t, name, isGoing(revert.Object{Entries: []history.Entry{e}}, c.live, c.waited), c.want)
	}
}

func TestAnObjectIsHiddenAsByEveryTaskThatWroteIt(t *testing.T) {
	o, key := configMap(t, "a", ""), object.Path{"data", "k"}
	write := func(source history.Source) history.Entry {
		return history.Entry{Source: source, Ref: o.Ref(), Before: o, Result: history.Result{After: o}}
	}
	u := New([]history.Entry{
		write(history.Source{Call: "1", Task: "first", HiddenFields: []object.Path{key}}),
		write(history.Source{Call: "2", Task: "second", NoLog: true, HiddenFields: []object.Path{key}}),
	}, Options{})
	u.current.Store(&u.steps[0])
	Equal(t, "the source", u.SourceOf(o.Ref()), history.Source{Task: "first", NoLog: true, HiddenFields: []object.Path{key}})
}
