package plan

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// compare is the one test of whether a write is the planned one. A new preview and the real run both
// pass through it. With anyOrder, the object's earlier state is not compared, apart from its identity.
func (c fingerprinter) compare(w *Write, e journal.Entry, anyOrder bool) *Refusal {
	if w.Record {
		return nil
	}
	byIndex := speller{fingerprinter: c}
	i := byIndex.intentOf(e)
	refusal := byIndex.compareEdit(w.Edit, e, i, anyOrder)
	if refusal != nil && c.matchesByKey(w.ByKey, e, anyOrder) {
		refusal = nil
	}
	if names := c.mismatchedFields(w, e.Ref, i.target); refusal == nil && len(names) > 0 {
		return otherValue(names)
	} else if refusal != nil && refusal.Cause == OtherValue {
		refusal = otherValue(append(byIndex.otherValues(w.Edit, i), names...))
	}
	return refusal
}

// matchesByKey reports whether a write is the planned one, on lists that another writer has since added to or taken from.
func (c fingerprinter) matchesByKey(planned *KeyedEdit, e journal.Entry, anyOrder bool) bool {
	if planned == nil {
		return false
	}
	s := speller{c, true}
	_, items := s.walk(e.Before)
	return c.fingerprint(strings.Join(items, " ")) != planned.Layout && !s.reorders(e) &&
		s.compareEdit(planned.Edit, e, s.intentOf(e), anyOrder) == nil
}

func (s speller) compareEdit(planned Edit, e journal.Entry, i intent, anyOrder bool) *Refusal {
	if planned.Before != nil && e.Before.UID() != "" { // Helm writes a hook that the user may not read.
		names := slices.DeleteFunc(differences(planned.Before, s.before(e.Before), planned.Unknown), func(name string) bool {
			return name != uidField && (anyOrder || !i.touches(name, e.Removes))
		})
		if len(names) > 0 {
			return moved(names)
		}
	}
	if names := s.otherValues(planned, i); len(names) > 0 {
		return otherValue(names)
	}
	return nil
}

// touches reports whether a write changes a field. A deletion destroys an object's content, and leaves
// the labels, annotations and finalizers that others keep on it out of account.
func (i intent) touches(name string, removes bool) bool {
	if removes {
		return !unknown.Within(name, []string{"metadata"})
	}
	_, isChanged := i.changed[name]
	return isChanged || slices.Contains(i.drops, name)
}

// otherValues returns the fields that a write leaves otherwise than the plan has them.
func (s speller) otherValues(planned Edit, i intent) []string {
	after := s.all(i.changed)
	for name := range planned.After { // What holds already needs no write.
		if _, isWritten := after[name]; !isWritten {
			after[name] = s.of(i.target[name])
		}
	}
	names := differences(planned.After, after, planned.Unknown)
	for _, name := range i.drops {
		if !unknown.Within(name, planned.Drops) && !unknown.Within(name, planned.Unknown) {
			names = append(names, name)
		}
	}
	return names
}
