package fieldmanager

import (
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// addFields adds to set the fields that a manager owns after applying a value.
func (s shape) addFields(set *fieldpath.Set, at fieldpath.Path, applied any) {
	parts, merges := s.split(applied)
	if _, isMapping := applied.(map[string]any); !merges || isMapping && len(parts) == 0 {
		set.Insert(at)
	}
	for _, p := range parts {
		path := append(slices.Clip(at), p.element)
		if p.shape.addFields(set, path, p.value); !p.declared {
			set.Insert(path)
		}
	}
}

// duplicateKeyPath returns the path of the first list item whose key is a duplicate, or nil. Server-side apply rejects such
// lists.
func (s shape) duplicateKeyPath(at fieldpath.Path, applied any) fieldpath.Path {
	parts, _ := s.split(applied)
	seen := map[string]bool{}
	for _, p := range parts {
		path := append(slices.Clip(at), p.element)
		if seen[p.id] {
			return path
		}
		seen[p.id] = true
		if inside := p.shape.duplicateKeyPath(path, p.value); inside != nil {
			return inside
		}
	}
	return nil
}

// merge returns a stored value with an applied value merged into it. The result shares memory with both inputs.
func (s shape) merge(stored, applied any) any {
	have, storedMerges := s.split(stored)
	if applied == nil && len(have) > 0 {
		return stored
	}
	want, appliedMerges := s.split(applied)
	if !storedMerges || !appliedMerges || reflect.TypeOf(stored) != reflect.TypeOf(applied) {
		return applied
	}
	old := byID(have)
	for i, p := range want {
		want[i].value = p.shape.merge(old[p.id].value, p.value)
	}
	return joinParts(applied, interleave(have, want))
}

// interleave orders the items of a merged list as the API server does. Applied items keep their order. An item that is
// only in the stored list stays before the next stored item that was also applied.
func interleave(stored, applied []part) (merged []part) {
	isStored, isApplied := byID(stored), byID(applied)
	has := func(parts map[string]part, p part) bool { _, found := parts[p.id]; return found }
	for len(stored)+len(applied) > 0 {
		next := slices.IndexFunc(applied, func(p part) bool { return has(isStored, p) })
		switch {
		case len(stored) > 0 && !has(isApplied, stored[0]):
			merged = append(merged, stored[0])
			stored = stored[1:]
		case len(stored) > 0 && (len(applied) == 0 || next >= 0 && applied[next].id != stored[0].id):
			stored = stored[1:]
		default:
			if len(stored) > 0 && (next < 0 || stored[0].id == applied[0].id) {
				stored = stored[1:]
			}
			merged = append(merged, applied[0])
			applied = applied[1:]
		}
	}
	return merged
}

// prune removes the fields that were in the manager's previous apply (last), and that no manager owns any more (owned).
func (s shape) prune(merged any, last, owned *fieldpath.Set) any {
	parts, merges := s.split(merged)
	if !merges || last.Empty() {
		return merged
	}
	var kept []part
	for _, p := range parts {
		isIn := func(set *fieldpath.Set) bool {
			return set.Members.Has(p.element) || p.declared && !set.WithPrefix(p.element).Empty()
		}
		if !isIn(last) || isIn(owned) {
			p.value = p.shape.prune(p.value, last.WithPrefix(p.element), owned.WithPrefix(p.element))
			kept = append(kept, p)
		}
	}
	return joinParts(merged, kept)
}

// comparison has the fields that a write changes and removes, as managedFields sets.
type comparison struct{ changed, removed *fieldpath.Set }

func (s shape) compare(before, after object.Object) comparison {
	c := comparison{fieldpath.NewSet(), fieldpath.NewSet()}
	c.add(s, nil, map[string]any(before), map[string]any(after))
	return c
}

func (c comparison) add(s shape, at fieldpath.Path, before, after any) {
	if object.Equal(before, after) {
		return
	}
	was, wasMerging := s.split(before)
	is, isMerging := s.split(after)
	switch {
	case after == nil:
		c.removed.Insert(at)
	case before == nil || !wasMerging || !isMerging:
		c.changed.Insert(at)
	}
	old := byID(was)
	for _, p := range is {
		c.add(p.shape, append(slices.Clip(at), p.element), old[p.id].value, p.value)
		delete(old, p.id)
	}
	for _, p := range old {
		c.add(p.shape, append(slices.Clip(at), p.element), p.value, nil)
	}
}
