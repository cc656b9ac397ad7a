package state

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// matchesWhereStable reports whether stored equals two renders in every place where the two renders are equal.
func matchesWhereStable(stored, first, second render.ParsedManifests) bool {
	s := stored.ObjectsByKey()
	a := first.ObjectsByKey()
	b := second.ObjectsByKey()
	for key := range a {
		if b[key] != nil && (s[key] == nil || !unknown.MatchesBothRenders(s[key], a[key], b[key])) {
			return false
		}
	}
	// The remaining objects have a name that varies between renders, or are rendered only sometimes.
	unshared := func(out render.ParsedManifests) render.ParsedManifests {
		return slices.DeleteFunc(slices.Clone(out), func(k render.KeyedObject) bool { return a[k.Key] != nil && b[k.Key] != nil })
	}
	stored = unshared(stored)
	first = unshared(first)
	second = unshared(second)
	sameKinds := func(x, y render.ParsedManifests) bool {
		return slices.EqualFunc(x, y, func(x, y render.KeyedObject) bool { return x.Kind() == y.Kind() })
	}
	if !sameKinds(first, second) {
		return sameKinds(stored, first) || sameKinds(stored, second)
	}
	for i := range min(len(stored), len(first)) {
		if !unknown.MatchesBothRenders(map[string]any(stored[i].Object), map[string]any(first[i].Object),
			map[string]any(second[i].Object)) {
			return false
		}
	}
	return len(stored) == len(first)
}
