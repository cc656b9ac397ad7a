package release

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/object"
)

// output is the objects and hooks of a revision, ready to be compared.
type output []keyed

type keyed struct {
	key string
	object.Object
}

func (t *Target) outputOf(revision *Revision) (output, error) {
	documents, err := parse("", revision.Manifest, true)
	if err != nil {
		return nil, err
	}
	hooks, err := hooksOf(revision, true)
	var out output
	seen := map[string]bool{}
	for _, d := range append(documents, hooks...) {
		t.secrets.learn(d.Object)
		d.FoldStringData()
		key := t.key(d.Object)
		for seen[key] { // hooks for different events may share a name
			key += "+"
		}
		seen[key] = true
		out = append(out, keyed{key, d.Object})
	}
	// Helm 3 and Helm 4 order kinds differently.
	slices.SortStableFunc(out, func(a, b keyed) int { return cmp.Compare(a.Kind(), b.Kind()) })
	return out, err
}

func (r *renderer) output(ctx context.Context, scenes ...scene) (out output, err error) {
	for _, s := range scenes {
		var revision *Revision
		if revision, err = r.render(ctx, s); err == nil {
			return r.target.outputOf(revision)
		}
	}
	return nil, err
}

// reproduces reports whether the chart gives what a revision holds. If the inputs are the ones that
// made it, noise is no difference. If not, nothing can tell noise from an edit, and all counts.
func (r *renderer) reproduces(ctx context.Context, revision *Revision) (bool, error) {
	stored, err := r.target.outputOf(revision)
	if err != nil {
		return false, err
	}
	if !r.sameInputs(revision) {
		next, err := r.output(ctx, scene{revision: revision.Version + 1})
		return err == nil && agree(stored, next, next), err
	}
	renderedAs := []int{revision.Version}
	if revision.Version > 1 && revision.Info.Description != "Upgrade complete" {
		renderedAs = append(renderedAs, 1) // A rollback or a second install may hold an install's output.
	}
	for _, number := range renderedAs {
		first, failure := r.output(ctx, firstScenes(number)...)
		if failure == nil && agree(stored, first, first) {
			return true, nil
		}
		var second output
		if failure == nil {
			second, failure = r.output(ctx, secondScenes(number)...)
		}
		if failure == nil && agree(stored, first, second) {
			return true, nil
		}
	}
	return false, nil // If it did not render, the upgrade's own render says why.
}

// agree reports whether stored is the same as two renders wherever those are the same.
func agree(stored, first, second output) bool {
	s, a, b := stored.byKey(), first.byKey(), second.byKey()
	for key := range a {
		if b[key] != nil && (s[key] == nil || !agreeValue(s[key], a[key], b[key])) {
			return false
		}
	}
	// What is left has noise in its name, or in whether it is there at all.
	unshared := func(out output) output {
		return slices.DeleteFunc(slices.Clone(out), func(k keyed) bool { return a[k.key] != nil && b[k.key] != nil })
	}
	stored, first, second = unshared(stored), unshared(first), unshared(second)
	sameKinds := func(x, y output) bool {
		return slices.EqualFunc(x, y, func(x, y keyed) bool { return x.Kind() == y.Kind() })
	}
	if !sameKinds(first, second) {
		return sameKinds(stored, first) || sameKinds(stored, second)
	}
	for i := range min(len(stored), len(first)) {
		if !agreeValue(map[string]any(stored[i].Object), map[string]any(first[i].Object), map[string]any(second[i].Object)) {
			return false
		}
	}
	return len(stored) == len(first)
}

func (out output) byKey() map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, k := range out {
		objects[k.key] = k.Object
	}
	return objects
}

func agreeValue(stored, first, second any) bool {
	if object.Equal(first, second) {
		return object.Equal(stored, first)
	}
	switch a := first.(type) {
	case map[string]any:
		if b, ok := second.(map[string]any); ok {
			s, _ := stored.(map[string]any)
			for key := range a {
				if _, shared := b[key]; shared && !agreeValue(s[key], a[key], b[key]) {
					return false
				}
			}
			keys := slices.Sorted(maps.Keys(a))
			return !slices.Equal(keys, slices.Sorted(maps.Keys(b))) || slices.Equal(keys, slices.Sorted(maps.Keys(s)))
		}
	case []any:
		if b, ok := second.([]any); ok && len(a) == len(b) {
			s, _ := stored.([]any)
			if len(s) != len(a) {
				return false
			}
			if sameItems(a, b) { // Only the order is noise.
				return sameItems(s, a)
			}
			for i := range a {
				if !agreeValue(s[i], a[i], b[i]) {
					return false
				}
			}
		}
	}
	return true
}

func sameItems(a, b []any) bool {
	spelled := func(items []any) []string {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = string(object.Canonical(item))
		}
		slices.Sort(texts)
		return texts
	}
	return slices.Equal(spelled(a), spelled(b))
}
