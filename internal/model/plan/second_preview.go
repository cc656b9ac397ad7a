package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// PreviewComparison is the result of comparing two previews of a playbook, which finds the values that differ in each run.
type PreviewComparison struct {
	// Records are to be appended to the first preview's journal. They mark what differs between the two previews.
	Records []journal.Record
	// MissedSteps are the tasks that wrote in the first preview, but that failed or did not run in the second.
	MissedSteps []*journal.Step
	// AddsTasks is true if Records include tasks that ran only in the second preview. The unpredictable values of those
	// tasks have not been found yet.
	AddsTasks bool

	addsUpdates bool
}

// entryOfCall is a write together with the module call that made it.
type entryOfCall struct {
	journal.Entry
	call *journal.PluginCall
}

// ComparePreviews compares two previews of a playbook to find the values that differ in each run. The plan is still
// made from the first preview, so a write that only the second makes is not approved. The exception is an update that
// the first preview skipped because its random value happened to equal the live value, and the tasks that follow from
// that update.
func ComparePreviews(first, second *journal.Journal) (c PreviewComparison) {
	assigned := serverAssignedIn(first)
	counterparts := first.MatchStepsTo(second)
	callsOfFirst, callsOfSecond := first.CallsByStep(), second.CallsByStep()
	random, clock := first.StepsUsingResultsOf((*journal.Step).UsesRandomValue), first.StepsUsingResultsOf((*journal.Step).UsesClock)
	for _, step := range first.Steps {
		calls := callsOfFirst[step.Key]
		writes := writesOf(calls)
		other := cmp.Or(counterparts[step], &journal.Step{})
		if len(writes) > 0 && (!other.ModuleWasCalled || other.Failed && !step.Failed) {
			c.MissedSteps = append(c.MissedSteps, step)
		}
		pairs, others := pairWrites(writes, writesOf(callsOfSecond[other.Key]))
		for _, p := range pairs {
			if found := assigned.ComparePreviewedWrites(asWrite(p[0].Entry), asWrite(p[1].Entry), p[0].Unknown); found != nil {
				c.add(p[0].call, p[0].Number, map[string]any{"unknown": found})
			}
		}
		if random[step] == nil || !step.ModuleWasCalled {
			continue
		}
		// If the task depends on the clock, an extra write may be due to the later time, such as renewing a
		// certificate, so it is not added.
		if clock[step] == nil {
			others = c.addExtraUpdates(calls, others)
		}
		if len(others) > 0 {
			c.Records = append(c.Records, journal.Record{Step: step.Key, Fields: json.RawMessage(`{"writesByChance":true}`)})
		}
	}
	if c.addsUpdates && !first.UsesClock() {
		c.addExtraTasks(second, second.MatchStepsTo(first), callsOfSecond)
	}
	return c
}

// addExtraTasks adds the tasks that ran only in the second preview, such as a handler that one of its extra updates
// notified.
func (c *PreviewComparison) addExtraTasks(
	second *journal.Journal, inFirst map[*journal.Step]*journal.Step, calls map[string][]*journal.PluginCall,
) {
	for _, step := range second.Steps {
		if first := inFirst[step]; !step.ModuleWasCalled || first != nil && first.ModuleWasCalled {
			continue
		}
		c.AddsTasks = true
		key := step.Key + journal.SecondPreviewKeySuffix
		c.Records = append(c.Records, journal.Record{Step: key, Fields: encode(step)})
		for _, call := range calls[step.Key] {
			added := *call
			added.Step, added.OnlyInSecondPreview = key, true
			c.Records = append(c.Records, journal.Record{Call: call.Label, Fields: encode(added)})
			for _, e := range call.Entries {
				c.add(call, e.Number, e)
			}
		}
	}
}

func encode(fields any) json.RawMessage {
	encoded, _ := json.Marshal(fields) // The fields were decoded from JSON, so encoding them cannot fail.
	return encoded
}

func (c *PreviewComparison) add(call *journal.PluginCall, number int, fields any) {
	c.Records = append(c.Records, journal.Record{Call: call.Label, Entry: &number, Fields: encode(fields)})
}

// addExtraUpdates adds to a step the updates that only its second preview made, and marks all their changed fields as
// unpredictable. It returns the remaining extra writes, such as creations and deletions.
func (c *PreviewComparison) addExtraUpdates(calls []*journal.PluginCall, others []entryOfCall) (left []entryOfCall) {
	added := map[*journal.PluginCall]int{}
	for _, e := range others {
		i := slices.IndexFunc(calls, func(call *journal.PluginCall) bool { return call.Task.ID != "" && call.Item == e.call.Item })
		if i < 0 || e.Action != mutation.Update || e.IsBookkeeping || e.Before == nil || len(e.Cascade.NonEphemeral()) > 0 {
			left = append(left, e)
			continue
		}
		edit := e.Entry
		edit.Request = journal.Request{Object: e.ObjectAfter()}
		e.Unknown = &unknown.UnpredictableFields{Fields: unknown.FormatPaths(asWrite(edit).Changed)}
		e.Number = len(calls[i].Entries) + added[calls[i]]
		added[calls[i]]++
		c.addsUpdates = true
		c.add(calls[i], e.Number, e.Entry)
	}
	return left
}

func serverAssignedIn(j *journal.Journal) *unknown.Set {
	set := &unknown.Set{}
	for _, e := range writesOf(j.Calls) {
		created := unknown.PreviewedWrite{Ref: e.Ref, Before: e.Before, Request: e.Request.Object, After: e.After}
		set.AddServerAssigned(unknown.ServerAssignedValues(created, false)...)
	}
	return set
}

func writesOf(calls []*journal.PluginCall) (writes []entryOfCall) {
	for _, call := range calls {
		for _, e := range plannableEntries(call) {
			writes = append(writes, entryOfCall{e, call})
		}
	}
	return writes
}

// pairWrites matches each write of the first preview with the same write of the second: by object name or, for random
// names, by the most similar content. It also returns the second preview's unmatched writes.
func pairWrites(first, second []entryOfCall) (pairs [][2]entryOfCall, unpaired []entryOfCall) {
	type key struct {
		cluster journal.ClusterIdentity
		object  string
		action  mutation.Action
		removes bool
	}
	byObject := func(e entryOfCall) key { return key{e.Cluster, e.Ref.ID(), e.Action, e.IsDeletion} }
	byKind := func(e entryOfCall) key { return key{e.Cluster, e.Ref.GroupKind(), e.Action, e.IsDeletion} }
	for round, keyOf := range []func(entryOfCall) key{byObject, byKind} {
		candidates, taken := map[key][]int{}, map[int]bool{}
		for i, e := range second {
			candidates[keyOf(e)] = append(candidates[keyOf(e)], i)
		}
		first = slices.DeleteFunc(slices.Clone(first), func(e entryOfCall) bool {
			left := candidates[keyOf(e)]
			if round > 0 {
				left = mostSimilarFirst(e, second, left)
			}
			if len(left) > 0 {
				pairs = append(pairs, [2]entryOfCall{e, second[left[0]]})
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

// mostSimilarFirst returns the candidates that could be the same write as e under another random name, the most similar
// first. Writes to objects that exist in the cluster are excluded, because their names are fixed.
func mostSimilarFirst(e entryOfCall, all []entryOfCall, candidates []int) (found []int) {
	const mostCompared = 64 // This limit is enough, because both previews make their writes in nearly the same order.
	w := asWrite(e.Entry)
	distances := map[int]int{}
	for _, i := range candidates[:min(len(candidates), mostCompared)] {
		if other := asWrite(all[i].Entry); !w.IsLive && !other.IsLive && all[i].IsBookkeeping == e.IsBookkeeping {
			distances[i] = unknown.CountDifferingFields(w, other)
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	return found
}
