package plan

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// compare returns why a write differs from a planned write, or nil if it matches. Both the real run and a repeated
// preview use this function. If anyOrder is set, the object's previous values are not compared, apart from its UID.
func (c fingerprinter) compare(w *PlannedWrite, e journal.Entry, anyOrder bool) *RefusalError {
	if w.IsHelmRevision {
		return nil
	}
	byIndex := flattener{fingerprinter: c}
	i := byIndex.intentOf(e)
	refusal := byIndex.compareEdit(w.HashedEdit, e, i, anyOrder)
	if refusal != nil && c.matchesByKey(w.ByKey, e, anyOrder) {
		refusal = nil
	}
	if names := c.mismatchedFields(w, e.Ref, i.target); refusal == nil && len(names) > 0 {
		return differentValueRefusal(names)
	} else if refusal != nil && refusal.Cause == DifferentValue {
		refusal = differentValueRefusal(append(byIndex.unplannedValues(w.HashedEdit, i), names...))
	}
	return refusal
}

// matchesByKey reports whether a write matches the plan when list items are identified by key, such as a container's
// name, and not by index. That applies only if another client has added or removed list items since the plan was made.
func (c fingerprinter) matchesByKey(planned *HashedEditByMergeKey, e journal.Entry, anyOrder bool) bool {
	if planned == nil {
		return false
	}
	s := flattener{c, true}
	_, items := s.flattenWithItems(e.Before)
	return c.fingerprint(strings.Join(items, " ")) != planned.ItemKeysHash && !s.reordersItems(e) &&
		s.compareEdit(planned.HashedEdit, e, s.intentOf(e), anyOrder) == nil
}

func (s flattener) compareEdit(planned HashedEdit, e journal.Entry, i intent, anyOrder bool) *RefusalError {
	// Before has no UID if it is a Helm hook that the user may write but not read.
	if planned.Before != nil && e.Before.UID() != "" {
		names := slices.DeleteFunc(differingFields(planned.Before, s.hashLiveObject(e.Before), planned.Unknown), func(name string) bool {
			return name != uidField && (anyOrder || !i.changesField(name, e.IsDeletion))
		})
		if len(names) > 0 {
			return liveChangeRefusal(names)
		}
	}
	if names := s.unplannedValues(planned, i); len(names) > 0 {
		return differentValueRefusal(names)
	}
	return nil
}

// changesField reports whether a write changes a field. A deletion counts as changing every field outside metadata, so a
// label, an annotation or a finalizer that another client added does not block it.
func (i intent) changesField(name string, removes bool) bool {
	if removes {
		return !unknown.IsFieldWithin(name, []string{"metadata"})
	}
	_, isChanged := i.changed[name]
	return isChanged || slices.Contains(i.drops, name)
}

// unplannedValues returns the fields whose values after a write would differ from the planned values.
func (s flattener) unplannedValues(planned HashedEdit, i intent) []string {
	after := s.hashLeaves(i.changed)
	// A planned field that this write does not change is fine if it already has the planned value.
	for name := range planned.After {
		if _, isWritten := after[name]; !isWritten {
			after[name] = s.hashLeaf(i.target[name])
		}
	}
	names := differingFields(planned.After, after, planned.Unknown)
	for _, name := range i.drops {
		if !unknown.IsFieldWithin(name, planned.DroppedFields) && !unknown.IsFieldWithin(name, planned.Unknown) {
			names = append(names, name)
		}
	}
	return names
}
