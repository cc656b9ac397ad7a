package revert

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Step is a group of objects that one module call wrote, and that are reverted together.
type Step struct {
	// Source is the call that the step takes back.
	Source history.Source
	// Objects are in the reverse of the order in which they were written.
	Objects []Object
	// Release is set if the objects are reverted as part of a Helm operation on this release.
	Release *Release
}

// Steps groups the entries of some runs by object, and returns the steps that take them back, in order. It also returns a
// line for each write that no step can take back.
func Steps(entries []history.Entry) (steps []Step, losses []string) {
	created := map[string]bool{} // the UIDs of the objects that the runs created
	for _, e := range entries {
		if e.Creates() {
			created[e.After.UID()] = true
		}
		if e.Cascade != nil && e.Before != nil && created[e.Before.UID()] {
			e.Cascade = &mutation.CascadedDeletions{Deleted: AdoptedDependants(e.Before, e.Cascade)}
		}
		losses = append(losses, lossesOfEntry(e)...)
	}
	all := subjectsOf(expand(entries))
	releases := map[string]*subject{}
	for _, s := range all {
		if s.release != nil {
			releases[s.id] = s
		}
	}
	for _, s := range all {
		if owner := releases[s.place.release]; s.release == nil && owner != nil && owner.place.call == s.place.call {
			s.owner = owner
		}
	}
	slices.SortStableFunc(all, func(a, b *subject) int {
		return cmp.Or(b.stepIndex()-a.stepIndex(), a.rankInRelease()-b.rankInRelease(), b.place.index-a.place.index)
	})
	for i, s := range all {
		if i == 0 || !s.joins(all[i-1]) {
			steps = append(steps, Step{Source: cmp.Or(s.owner, s).place.source, Release: s.release})
		}
		if s.release == nil {
			last := &steps[len(steps)-1]
			last.Objects = append(last.Objects, Object{Ref: s.entries[len(s.entries)-1].Ref, Entries: s.entries})
		}
	}
	return steps, append(losses, releasesWithoutRecords(entries)...)
}

// AdoptedDependants returns the dependants that an owner has adopted. The others have been made for it.
func AdoptedDependants(owner object.Object, all *mutation.CascadedDeletions) []mutation.Dependant {
	created := owner.String("metadata", "creationTimestamp")
	return slices.DeleteFunc(all.NonEphemeral(), func(dependant mutation.Dependant) bool { return dependant.Created >= created })
}

func isBuiltin(ref object.Ref) bool {
	_, builtin := schema.TypeOfKind(ref.APIVersion, ref.Kind)
	return builtin
}

// isReversible reports whether a write's effect lies in an object that can be written back.
func isReversible(e history.Entry) bool {
	return !e.IsNotStored && (e.IsDeletion || slices.Contains([]string{"", "status", "scale"}, e.Subresource))
}

// expand returns the entries that can be reverted, with a deletion for each dependant that a write took with it, and an
// update for each that it orphaned.
func expand(entries []history.Entry) (expanded []history.Entry) {
	for _, e := range entries {
		if e.Ref.GroupKind() == object.ProjectRequest { // OpenShift creates a Project in its place.
			e.Ref.Kind, e.IsNotStored, e.Outcome, e.After = "Project", false, journal.InDoubt, object.Object{}
		}
		if e.IsReleaseSummary || !isReversible(e) {
			continue
		}
		for _, orphan := range e.Orphaned {
			after := orphan.Copy()
			after.Set(slices.DeleteFunc(after.List("metadata", "ownerReferences"), func(owner any) bool {
				reference, _ := owner.(map[string]any)
				return reference["uid"] == e.Before.UID()
			}), "metadata", "ownerReferences")
			expanded = append(expanded, history.Entry{
				Source: e.Source, Ref: orphan.Ref(), Before: orphan, Result: history.Result{Outcome: journal.Written, After: after},
			})
		}
		var own []history.Entry // An update that removes the last owner deletes its own object, once it has been made.
		for _, dependant := range e.Dependants {
			deletion := history.Entry{
				Source: e.Source, Ref: dependant.Ref(), Stored: e.Stored, IsDeletion: true, IsCascaded: true, Before: dependant,
				Revision: history.RevisionOf(dependant, nil), Result: history.Result{Outcome: e.Outcome},
			}
			if deletion.Ref.ID() == e.Ref.ID() {
				own = append(own, deletion)
			} else {
				expanded = append(expanded, deletion)
			}
		}
		expanded = append(append(expanded, e), own...)
	}
	return expanded
}

// place is where an entry lies among the entries of the runs.
type place struct {
	index   int
	source  history.Source
	call    string // identifies the call. An undo is recorded as one call, so the tasks that it took back are told apart too.
	release string // the ID of the release as part of which Helm made the write, or ""
}

// subject is an object or a release, with its entries.
type subject struct {
	id      string
	entries []history.Entry
	release *Release // set if the subject is a release
	// place is that of the first write, or that of the last if it deletes something that existed before the runs. In reverse,
	// a namespace then comes back before its contents, and goes after them. An older object that gains an owner has the place of
	// that write, so that it loses the owner before the owner is deleted.
	place place
	owner *subject // the release in whose Helm operation the object is reverted
}

func subjectsOf(entries []history.Entry) (all []*subject) {
	byID, latestRelease := map[string]*subject{}, map[string]string{}
	firstPlaces := map[string]place{}
	for i, e := range entries {
		id, here := e.Ref.ID(), place{index: i, source: e.Source, call: e.Source.Call + " " + e.Source.Task}
		if e.Revision != nil {
			id = fmt.Sprintf("release %s %s/%s", e.Ref.Kind, e.Ref.Namespace, e.Revision.Release)
			latestRelease[here.call] = id
		} else if e.IsHelmWrite {
			here.release = latestRelease[here.call]
		}
		s := byID[id]
		if s == nil {
			s = &subject{id: id}
			byID[id], firstPlaces[id], all = s, here, append(all, s)
		}
		if len(s.entries) > 0 && !s.entries[0].Creates() && addsOwner(e) {
			firstPlaces[id] = here
		}
		if s.entries, s.place = append(s.entries, e), firstPlaces[id]; e.IsDeletion && (e.Revision != nil || !s.entries[0].Creates()) {
			s.place = here
		}
		if e.Revision != nil {
			s.release = &Release{Namespace: e.Ref.Namespace, Name: e.Revision.Release, RecordKind: e.Ref.Kind, Entries: s.entries}
		}
	}
	return all
}

func addsOwner(e history.Entry) bool {
	isNew := func(owner object.Object) bool { return !e.Before.IsOwnedBy(owner.String("uid")) }
	return e.Before != nil && slices.ContainsFunc(e.After.MapsAt("metadata", "ownerReferences"), isNew)
}

func (s *subject) stepIndex() int { return cmp.Or(s.owner, s).place.index }

// rankInRelease sorts a release before its objects, and those before its hooks. The hooks of the undo's own Helm operation may
// need what earlier hooks have made, such as a ServiceAccount.
func (s *subject) rankInRelease() int {
	switch {
	case s.owner == nil:
		return 0
	case !(Object{Entries: s.entries}).IsHook():
		return 1
	}
	return 2
}

// joins reports whether a subject belongs to the same Step as the subject before it.
func (s *subject) joins(previous *subject) bool {
	if s.owner != nil {
		return s.rankInRelease() == 1 || previous.rankInRelease() == 2
	}
	return s.release == nil && previous.release == nil && previous.owner == nil && previous.place.call == s.place.call
}

// releasesWithoutRecords names the tasks that made a Helm revision whose record is not in the cluster, as with HELM_DRIVER=sql.
func releasesWithoutRecords(entries []history.Entry) (lines []string) {
	for _, call := range history.GroupByCall(entries) {
		if slices.ContainsFunc(call, func(e history.Entry) bool { return e.KeepsRecordElsewhere }) {
			lines = append(lines, fmt.Sprintf("the Helm revision of the task %q, which is stored outside the cluster", call[0].Source.Task))
		}
	}
	return lines
}
