package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// Comparison is what a second preview shows of the first.
type Comparison struct {
	// Records add to the first one's journal what differs between the two.
	Records []journal.Record
	// Missed are the tasks that write in the first preview, and that the second did not carry out.
	Missed []*journal.Step
	// AddsTasks says that the Records add tasks of the second preview, of which it is not yet known what is unknown.
	AddsTasks bool

	adopts bool
}

// placed is an entry with its call.
type placed struct {
	journal.Entry
	call *journal.Call
}

// ComparePreviews finds what is known only when applied. The plan stays that of the first preview: a write that only the
// second makes is not approved, apart from an update for which the first happened to draw the value that the object has,
// and the tasks that follow from that.
func ComparePreviews(first, second *journal.Journal) (c Comparison) {
	assigned := assignedIn(first)
	counterparts := first.Counterparts(second)
	callsOfFirst, callsOfSecond := first.CallsByStep(), second.CallsByStep()
	random, clock := first.Derived((*journal.Step).UsesRandomValue), first.Derived((*journal.Step).UsesClock)
	for _, step := range first.Steps {
		calls := callsOfFirst[step.Key]
		writes := writesOf(calls)
		other := cmp.Or(counterparts[step], &journal.Step{})
		if len(writes) > 0 && (!other.Reached || other.Failed && !step.Failed) {
			c.Missed = append(c.Missed, step)
		}
		pairs, others := pair(writes, writesOf(callsOfSecond[other.Key]))
		for _, p := range pairs {
			if found := assigned.Between(asWrite(p[0].Entry), asWrite(p[1].Entry), p[0].Unknown); found != nil {
				c.add(p[0].call, p[0].Number, map[string]any{"unknown": found})
			}
		}
		if random[step] == nil || !step.Reached {
			continue
		}
		if clock[step] == nil { // At a later time a task may rightly do more, such as renew a certificate.
			others = c.adopt(calls, others)
		}
		if len(others) > 0 {
			c.Records = append(c.Records, journal.Record{Step: step.Key, Fields: json.RawMessage(`{"writesByChance":true}`)})
		}
	}
	if c.adopts && !first.UsesClock() {
		c.adoptTasks(second, second.Counterparts(first), callsOfSecond)
	}
	return c
}

// adoptTasks adds the tasks that only the second preview has carried out, such as a handler that an adopted update notifies.
func (c *Comparison) adoptTasks(second *journal.Journal, inFirst map[*journal.Step]*journal.Step, calls map[string][]*journal.Call) {
	for _, step := range second.Steps {
		if first := inFirst[step]; !step.Reached || first != nil && first.Reached {
			continue
		}
		c.AddsTasks = true
		key := step.Key + journal.AdoptedKey
		c.Records = append(c.Records, journal.Record{Step: key, Fields: encode(step)})
		for _, call := range calls[step.Key] {
			added := *call
			added.Step, added.ByChance = key, true
			c.Records = append(c.Records, journal.Record{Call: call.Label, Fields: encode(added)})
			for _, e := range call.Entries {
				c.add(call, e.Number, e)
			}
		}
	}
}

func encode(fields any) json.RawMessage {
	encoded, _ := json.Marshal(fields) // They came from a journal.
	return encoded
}

func (c *Comparison) add(call *journal.Call, number int, fields any) {
	c.Records = append(c.Records, journal.Record{Call: call.Label, Entry: &number, Fields: encode(fields)})
}

// adopt gives a step the updates that only its second preview makes, with all that they change as unknown. It returns the other writes.
func (c *Comparison) adopt(calls []*journal.Call, others []placed) (left []placed) {
	added := map[*journal.Call]int{}
	for _, e := range others {
		i := slices.IndexFunc(calls, func(call *journal.Call) bool { return call.Task.ID != "" && call.Item == e.call.Item })
		if i < 0 || e.Action != mutation.Update || e.Record || e.Before == nil || len(e.Cascade.Lasting()) > 0 {
			left = append(left, e)
			continue
		}
		edit := e.Entry
		edit.Request = journal.Request{Object: e.State()}
		e.Unknown = &unknown.Finding{Fields: unknown.FieldNames(asWrite(edit).Changed)}
		e.Number = len(calls[i].Entries) + added[calls[i]]
		added[calls[i]]++
		c.adopts = true
		c.add(calls[i], e.Number, e.Entry)
	}
	return left
}

func assignedIn(j *journal.Journal) *unknown.Set {
	set := &unknown.Set{}
	for _, e := range writesOf(j.Calls) {
		created := unknown.Write{Ref: e.Ref, Before: e.Before, Request: e.Request.Object, After: e.After}
		set.AddAssigned(unknown.AssignedTo(created, false)...)
	}
	return set
}

func writesOf(calls []*journal.Call) (writes []placed) {
	for _, call := range calls {
		for _, e := range plannable(call) {
			writes = append(writes, placed{e, call})
		}
	}
	return writes
}

// pair finds for each write the same one of the second preview: by its object or, if that has a random name, by its content.
func pair(first, second []placed) (pairs [][2]placed, unpaired []placed) {
	type key struct {
		cluster journal.Cluster
		object  string
		action  mutation.Action
		removes bool
	}
	byObject := func(e placed) key { return key{e.Cluster, e.Ref.ID(), e.Action, e.Removes} }
	byKind := func(e placed) key { return key{e.Cluster, e.Ref.GroupKind(), e.Action, e.Removes} }
	for round, keyOf := range []func(placed) key{byObject, byKind} {
		candidates, taken := map[key][]int{}, map[int]bool{}
		for i, e := range second {
			candidates[keyOf(e)] = append(candidates[keyOf(e)], i)
		}
		first = slices.DeleteFunc(slices.Clone(first), func(e placed) bool {
			left := candidates[keyOf(e)]
			if round > 0 {
				left = nearestFirst(e, second, left)
			}
			if len(left) > 0 {
				pairs = append(pairs, [2]placed{e, second[left[0]]})
				taken[left[0]] = true
				candidates[keyOf(e)] = slices.DeleteFunc(candidates[keyOf(e)], func(i int) bool { return taken[i] })
			}
			return len(left) > 0
		})
		unpaired = nil
		for i, e := range second {
			if !taken[i] {
				unpaired = append(unpaired, e)
			}
		}
		second = unpaired
	}
	return pairs, unpaired
}

// nearestFirst puts in order those candidates that could be a write under another name. An object of the cluster has only one.
func nearestFirst(e placed, all []placed, candidates []int) (found []int) {
	const mostCompared = 64 // The writes of both previews come in nearly the same order.
	w := asWrite(e.Entry)
	distances := map[int]int{}
	for _, i := range candidates[:min(len(candidates), mostCompared)] {
		if other := asWrite(all[i].Entry); !w.IsLive && !other.IsLive && all[i].Record == e.Record {
			distances[i] = unknown.Distance(w, other)
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	return found
}
