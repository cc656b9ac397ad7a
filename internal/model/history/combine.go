package history

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// CombineBatches merges the batches of one run into a final Batch. It has the writes that were or may have been made, in the
// order in which they were made. The batches may include an earlier final Batch, and some that it replaced.
func CombineBatches(batches []Batch) (Batch, error) {
	type key struct {
		call   string
		number int
	}
	var final Batch
	entries, stored := map[key]Entry{}, map[key]bool{}
	for _, b := range batches {
		stored[key{b.Call, b.Number}] = true
		final.Secrets = append(final.Secrets, b.Secrets...)
		if b.Call == "" {
			final.Report = b.Report
		}
		for _, e := range b.Entries {
			if k := (key{e.Source.Call, e.Number}); b.Call == "" || entries[k].Outcome == "" {
				entries[k] = e
			}
		}
	}
	for _, b := range batches {
		if b.Number > 0 && !stored[key{b.Call, b.Number - 1}] && !stored[key{}] {
			return Batch{}, ErrDamaged
		}
		for _, result := range b.Results {
			if e, isKnown := entries[key{b.Call, result.Number}]; isKnown {
				if e.Outcome = result.Outcome; result.After != nil {
					e.After = result.After
				}
				entries[key{b.Call, result.Number}] = e
			}
		}
	}
	maps.DeleteFunc(entries, func(_ key, e Entry) bool { return e.Outcome != journal.Written && e.Outcome != journal.InDoubt })
	final.Entries = slices.SortedFunc(maps.Values(entries), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Source.Call, b.Source.Call), cmp.Compare(a.Number, b.Number))
	})
	sortWritesOfEachObject(final.Entries)
	slices.Sort(final.Secrets)
	final.Secrets = slices.Compact(final.Secrets)
	return final, nil
}

// sortWritesOfEachObject puts the writes to one object in the order of their resourceVersions. The forks of one task race, so the
// call that started first may have written last.
func sortWritesOfEachObject(entries []Entry) {
	type write struct {
		Entry
		version int64 // the object's resourceVersion just before the write, or one that sorts the same
	}
	places, writes := map[string][]int{}, map[string][]write{}
	for i, e := range entries {
		id, version := e.Ref.ID(), versionOf(e.Before)
		if e.Outcome == journal.Written {
			version = max(version, versionOf(e.After)-1)
		}
		// A write without a version keeps its place, as does a write that follows another of the same call.
		if earlier := writes[id]; len(earlier) > 0 {
			if last := earlier[len(earlier)-1]; version == 0 || last.Source.Call == e.Source.Call {
				version = max(version, last.version)
			}
		}
		places[id], writes[id] = append(places[id], i), append(writes[id], write{e, version})
	}
	for id, own := range writes {
		slices.SortStableFunc(own, func(a, b write) int { return cmp.Compare(a.version, b.version) })
		for i, place := range places[id] {
			if entries[place] = own[i].Entry; i > 0 && hasReadBefore(own[i].Entry, own[i-1].Entry) {
				entries[place].Before = own[i-1].After
			}
		}
	}
}

// versionOf returns an object's resourceVersion, or 0.
func versionOf(o object.Object) int64 {
	version, _ := strconv.ParseInt(o.ResourceVersion(), 10, 64)
	return version
}

// hasReadBefore reports whether a write without a precondition was made on top of another, but had read its object before that.
func hasReadBefore(e, previous Entry) bool {
	return e.Outcome == journal.Written && previous.Outcome == journal.Written && e.Before != nil &&
		e.Before.UID() == previous.After.UID() && versionOf(e.Before) < versionOf(previous.After)
}

// GroupByCall groups entries by the call that made them. The calls are in the order of their first entries.
func GroupByCall(entries []Entry) (calls [][]Entry) {
	index := map[string]int{}
	for _, e := range entries {
		if _, isKnown := index[e.Source.Call]; !isKnown {
			index[e.Source.Call] = len(calls)
			calls = append(calls, nil)
		}
		calls[index[e.Source.Call]] = append(calls[index[e.Source.Call]], e)
	}
	return calls
}

// CountChanges counts the changes that entries add up to, as the run's report does.
func CountChanges(entries []Entry) (c Counts) {
	counts := map[mutation.Action]*int{
		mutation.Create: &c.Create, mutation.Update: &c.Update, mutation.Recreate: &c.Recreate, mutation.Delete: &c.Delete,
	}
	for _, call := range GroupByCall(entries) {
		written := make([]journal.Entry, len(call))
		for i, e := range call {
			written[i] = e.ForJournal()
		}
		for _, change := range journal.NetChanges(written) {
			*counts[change.Action]++
		}
	}
	return c
}

// ChangesNothing reports whether a run that has ended with these entries needs no record. Besides the changes that a report
// counts, that takes in the record of a set, the field managers of an object and the revisions of a release.
func (r Run) ChangesNothing(entries []Entry) bool {
	// "helm upgrade" adds a revision for an unchanged chart too. Only a task that has succeeded has also recorded whether its
	// revision differs from the one before, and an undo adds none that does not.
	mayRepeatRevision := r.Outcome == Succeeded && r.Undoes == Range{}
	changes := func(e Entry) bool { return e.IsBookkeeping && (e.Revision == nil || !mayRepeatRevision) }
	return !slices.ContainsFunc(entries, changes) && !changesStatusOfRelease(entries) && CountChanges(entries) == Counts{}
}

// changesStatusOfRelease reports whether entries do more to a release than put an upgrade in the place of its latest revision.
func changesStatusOfRelease(entries []Entry) bool {
	statuses := map[object.Ref]string{} // by record, its status after the entries
	replaced := map[Revision]bool{}     // the revisions, by release and number, that were deployed and are superseded
	for _, e := range entries {
		if r := e.Revision; r != nil && r.StatusBefore == "deployed" {
			replaced[Revision{Release: e.Ref.Namespace + "/" + r.Release, Number: r.Number}] = true
		}
	}
	upgrades := 0
	for _, e := range entries {
		r := e.Revision
		if r == nil {
			continue
		}
		if e.Creates() {
			previous := Revision{Release: e.Ref.Namespace + "/" + r.Release, Number: r.Number - 1}
			if upgrades++; r.StatusAfter != "pending-upgrade" || !replaced[previous] {
				return true
			}
		}
		if statuses[e.Ref] = r.StatusAfter; e.Outcome == journal.InDoubt {
			statuses[e.Ref] = "unknown"
		}
	}
	isUnsettled := func(status string) bool { return !slices.Contains([]string{"", "deployed", "superseded"}, status) }
	return upgrades != len(replaced) || slices.ContainsFunc(slices.Collect(maps.Values(statuses)), isUnsettled)
}
