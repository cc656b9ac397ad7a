package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

var (
	here     = journal.ClusterIdentity{UID: "uid", Address: "address"}
	someTask = journal.Task{ID: "1", Name: "t", Host: "h"}
)

// admitted is the zero refusal cause, which means that the guard allowed the write.
const admitted RefusalCause = 0

func resourceOf(o object.Object) object.Resource {
	return object.Resource{APIVersion: o.APIVersion(), Kind: o.Kind(), Namespaced: o.Namespace() != ""}
}

// entryOf returns the journal entry of a write whose response equals its request.
func entryOf(m mutation.Mutation) journal.Entry {
	e := journal.NewEntry(m)
	e.Cluster = here
	e.RecordResult(m, mutation.SendResult{Response: m.Target}, nil)
	return e
}

// step returns the entry of a write between two states of an object. Either may be nil.
func step(before, after object.Object) journal.Entry {
	switch {
	case before == nil:
		return entryOf(mutation.NewCreate(resourceOf(after), after, mutation.Options{}))
	case after == nil:
		return entryOf(mutation.NewDelete(resourceOf(before), before, metav1.DeleteOptions{}))
	}
	return entryOf(mutation.NewPatchFromDiff(resourceOf(before), before, after, "", mutation.Options{}))
}

// configMap returns a ConfigMap with the UID "u", unless its metadata sets another. It returns nil if data is empty.
func configMap(t *testing.T, metadata, data string) object.Object {
	if data == "" {
		return nil
	}
	o := YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: ns, name: %s}, data: {%s}}", metadata, data)
	if o.UID() == "" {
		o.Set("u", "metadata", "uid")
	}
	return o
}

// write returns the entry of a write between two states of a ConfigMap. Each state is its data, or "" for no object.
func write(t *testing.T, name, before, after string) journal.Entry {
	return step(configMap(t, name, before), configMap(t, name, after))
}

func previewOf(entries ...journal.Entry) *journal.Journal {
	tracker := NewUnknownValueTracker(&InMemoryStore{}, []object.Path{{"data", "at"}})
	for i := range entries {
		tracker.MarkUnknownFields(&entries[i])
	}
	return &journal.Journal{Calls: []*journal.PluginCall{{Task: someTask, Entries: entries}}}
}

func planOf(entries ...journal.Entry) *Plan { return New(previewOf(entries...)) }

func loaded(t *testing.T, p *Plan) KeyValueStore {
	state := &InMemoryStore{}
	Must(t, p.StoreIn(state))
	return state
}

func guardOf(t *testing.T, p *Plan) *Guard {
	return NewGuard(loaded(t, p), here, GuardedTask{Task: someTask})
}

// try passes a write through a guard in the same way as the Store, and returns why it was refused, if it was.
func try(g *Guard, e journal.Entry) RefusalCause {
	refusal, refused := errors.AsType[*RefusalError](g.CheckWrite(&e))
	if refused && !e.IsDeletion {
		refusal, refused = errors.AsType[*RefusalError](g.RecheckAfterDryRun(&e, mutation.SendResult{Response: e.After}, refusal))
	}
	if refused {
		e.Outcome = journal.Refused
	}
	_ = g.RecordResult(e)
	if refused {
		return refusal.Cause
	}
	return admitted
}

func example(t *testing.T) *Plan {
	return planOf(write(t, "new", "", "k: a, at: x"), write(t, "old", "k: a, o: a", "k: b, o: a"), write(t, "gone", "k: a", ""))
}

func TestAPlanHoldsNoValue(t *testing.T) {
	Lacks(t, planOf(write(t, "c", "k: old-value", "k: new-value")), "old-value", "new-value", `"uid"`, `"address":"address"`)
}

func TestWhatAPlanLeavesOut(t *testing.T) {
	rejected, unchanged, predicted := write(t, "c", "", "k: a"), write(t, "c", "k: a", "k: a"), write(t, "c", "k: a", "k: a")
	rejected.Outcome = journal.Rejected
	predicted.PredictionReason = "its API is aggregated"
	record := func(name string, action mutation.Action) journal.Entry {
		return journal.Entry{Ref: object.Ref{Name: name}, IsBookkeeping: true, Action: action,
			Result: journal.Result{Outcome: journal.Written}}
	}
	for name, c := range map[string]struct {
		entry journal.Entry
		want  string
	}{
		"a write that the server rejects":                    {rejected, "left out"},
		"an update that changes nothing":                     {unchanged, "left out"},
		"an update that is only predicted to change nothing": {predicted, "optional"},
		"the record of a set":                                {record("hawser-set", mutation.Create), "left out"},
		"the status of a revision":                           {record("sh.helm.release.v1.a.v2", mutation.Update), "left out"},
		"a new revision":                                     {record("sh.helm.release.v1.a.v2", mutation.Create), "bound"},
		"the removal of a finished hook":                     {hookRemoval(t, "batch/v1", "Job"), "optional"},
		"the removal of a hook with data":                    {hookRemoval(t, "v1", "PersistentVolumeClaim"), "bound"},
		"a write with every part in place":                   {write(t, "c", "k: a", "k: b"), "bound"},
	} {
		t.Run(name, func(t *testing.T) {
			got := "left out"
			for _, w := range planOf(c.entry).Writes {
				if got = "bound"; w.Optional {
					got = "optional"
				}
			}
			Equal(t, name, got, c.want)
		})
	}
}

func hookRemoval(t *testing.T, apiVersion, kind string) journal.Entry {
	e := step(YAML(t, "{apiVersion: %s, kind: %s, metadata: {namespace: ns, name: hook, uid: u, annotations: {helm.sh/hook: x}}}",
		apiVersion, kind), nil)
	e.HookEvents = "pre-upgrade"
	return e
}

func TestEachDifferenceOfANewPreviewIsNamed(t *testing.T) {
	Must(t, example(t).CheckPreview(previewOf(write(t, "new", "", "k: a, at: y"), write(t, "old", "k: a, o: z", "k: b, o: z"),
		write(t, "gone", "k: a", ""))))

	now := previewOf(write(t, "new", "", "k: b"), write(t, "old", "k: z, o: a", "k: b, o: a"), write(t, "more", "", "k: a"))
	mismatch, _ := errors.AsType[*MismatchError](example(t).CheckPreview(now))
	Equal(t, "differences", len(mismatch.Differences), 4)
	Contains(t, mismatch, "ns/new (t): it would get another data.k", "ns/old (t): its data.k has changed",
		"ns/more (t): it is not in the plan", "ns/gone (t): it is in the plan, and would no longer happen")

	elsewhere := write(t, "gone", "k: a", "")
	elsewhere.Cluster = journal.ClusterIdentity{UID: "another"}
	Contains(t, example(t).CheckPreview(previewOf(elsewhere)), "ns/gone (t): the plan has it on another cluster")

	creation := write(t, "new", "", "k: a")
	Contains(t, planOf(creation).CheckPreview(previewOf(creation, write(t, "new", "k: a", ""))),
		"delete ConfigMap ns/new (t): it is not in the plan")
}

func TestWhichClusterAPlanIsFor(t *testing.T) {
	withUID, without := here, journal.ClusterIdentity{Address: here.Address}
	for name, c := range map[string]struct {
		planner, applier journal.ClusterIdentity
		want             RefusalCause
	}{
		"the same cluster at another address":     {withUID, journal.ClusterIdentity{UID: "uid", Address: "other"}, admitted},
		"an applier who may not read the UID":     {withUID, without, admitted},
		"a planner who may not read the UID":      {without, withUID, admitted},
		"a cluster built anew at the address":     {withUID, journal.ClusterIdentity{UID: "other", Address: here.Address}, Unplanned},
		"another address, and no UID to tell by":  {withUID, journal.ClusterIdentity{Address: "other"}, Unplanned},
		"another address than the planner's only": {without, journal.ClusterIdentity{UID: "uid", Address: "other"}, Unplanned},
	} {
		t.Run(name, func(t *testing.T) {
			e := write(t, "c", "k: a", "k: b")
			e.Cluster = c.planner
			Equal(t, name, try(NewGuard(loaded(t, planOf(e)), c.applier, GuardedTask{Task: someTask}), e), c.want)
		})
	}
}

func TestTheAccountOfARun(t *testing.T) {
	p := planOf(write(t, "a", "", "k: a"), write(t, "b", "", "k: a"))
	first := func(outcome journal.WriteOutcome) []journal.Entry {
		e := write(t, "a", "", "k: a")
		e.Result = journal.Result{Outcome: outcome, PlannedWriteNumber: 1, Reason: "why"}
		return []journal.Entry{e}
	}
	for name, c := range map[string]struct {
		call         journal.PluginCall
		stillRunning bool
		want         string // the numbers of writes that were made, are in doubt, were refused, and were not made
	}{
		"a task that stopped after one write":  {journal.PluginCall{Ended: true, Entries: first(journal.Written)}, false, "[a] [] [] [b]"},
		"an engine that was killed in a write": {journal.PluginCall{Entries: first(journal.InDoubt)}, false, "[] [a] [] [b]"},
		"a write that the server rejected": {
			journal.PluginCall{Ended: true, Entries: first(journal.Rejected)}, false, "[] [] [] [a b]",
		},
		"a write that the guard refused": {
			journal.PluginCall{Ended: true, Entries: first(journal.Refused)}, false, "[] [] [a: why] [a b]",
		},
		"a managed host that gave no result": {journal.PluginCall{Remote: true}, false, "[] [a b] [] []"},
		"an engine that has not ended":       {journal.PluginCall{Entries: first(journal.Written)}, true, "[a] [b] [] []"},
		"a task that only checks in the real run": {
			journal.PluginCall{Check: true, Entries: first(journal.Written)}, false, "[] [] [] [a b]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.call.Task = someTask
			a := p.SummariseRun(&journal.Journal{Calls: []*journal.PluginCall{&c.call}}, c.stillRunning)
			onlyNames := strings.NewReplacer("create ConfigMap ns/", "", " (t)", "")
			got := onlyNames.Replace(fmt.Sprint(a.Written, a.InDoubt, a.Refused, a.NotMade))
			Equal(t, name, got, c.want)
		})
	}
}
