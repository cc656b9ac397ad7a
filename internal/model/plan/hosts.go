package plan

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
)

// sharedCreation returns the planned write that matches an entry when one task creates an object on one host, and adds
// fields to it on other hosts. Ansible's forks race, so in the real run a different host may create the object. It
// returns nil in any other case.
func (g *Guard) sharedCreation(e journal.Entry, planned []*numberedWrite) *numberedWrite {
	i := slices.IndexFunc(planned, func(w *numberedWrite) bool { return w.Action == mutation.Create && w.After != nil })
	if i < 0 || e.IsDeletion || g.caller.NotReachedByPreview {
		return nil
	}
	whole := planned[i].PlannedWrite
	group := []*numberedWrite{planned[i]}
	for _, other := range planned {
		if other.addsTo(whole) {
			group = append(group, other)
			whole = whole.withFieldsOf(other.PlannedWrite)
		}
	}
	own := slices.IndexFunc(group, func(w *numberedWrite) bool { return g.isOwn(w) && !g.isUsed(w) })
	if own < 0 { // Another host has used this host's planned write, so this host uses one that is left.
		own = slices.IndexFunc(group, func(w *numberedWrite) bool { return !g.isUsed(w) })
	}
	if len(group) == 1 || own < 0 || !g.cluster.isPartOf(e, whole, group[own].PlannedWrite, g.isOwn(group[own])) || e.Cascade != nil {
		return nil
	}
	return group[own]
}

// addsTo reports whether w is the same task as a planned creation, on another host, and only adds fields to the created
// object.
func (w PlannedWrite) addsTo(creation PlannedWrite) bool {
	sameTask := w.Task.ID == creation.Task.ID && w.Task.Location == creation.Task.Location
	if w.Action != mutation.Update || !sameTask || w.Task.Host == creation.Task.Host {
		return false
	}
	for field, value := range w.After {
		if earlier, isSet := creation.After[field]; value == removed || isSet && earlier != value {
			return false
		}
	}
	return true
}

// withFieldsOf returns a copy of w that also sets the fields of other.
func (w PlannedWrite) withFieldsOf(other PlannedWrite) PlannedWrite {
	w.Unknown = slices.Concat(w.Unknown, other.Unknown)
	w.After = maps.Clone(w.After)
	maps.Copy(w.After, other.After)
	w.PartlyUnknown = maps.Collect(maps.All(w.PartlyUnknown))
	maps.Copy(w.PartlyUnknown, other.PartlyUnknown)
	return w
}

// isPartOf reports whether a write sets only fields of the planned write whole, and sets them to their planned values.
// If isOwn is set, the object must also end up with every field of part, which is the calling host's planned write.
func (c fingerprinter) isPartOf(e journal.Entry, whole, part PlannedWrite, isOwn bool) bool {
	s := flattener{fingerprinter: c}
	i := s.intentOf(e)
	after := maps.Clone(whole.After)
	maps.Copy(after, s.hashLeaves(i.changed))
	for name := range part.After {
		if isOwn && i.target[name].value == nil {
			return false
		}
	}
	isWritten := func(field string) bool { return i.changed[field].path != nil }
	return len(differingFields(whole.After, after, whole.Unknown)) == 0 && len(i.drops) == 0 &&
		!slices.ContainsFunc(c.mismatchedFields(&whole, e.Ref, i.changed), isWritten)
}
