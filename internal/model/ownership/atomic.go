package ownership

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// KeysDroppedFromAtomicMaps returns the keys that the live object has and the manifest lacks, inside mappings that
// server-side apply replaces whole, such as a nodeSelector. managedFields lists such a mapping without its keys.
func KeysDroppedFromAtomicMaps(o, definition object.Object) []merge.KeyedPath {
	owned := fieldpath.NewSet()
	for _, e := range entriesOf(o) {
		owned = owned.Union(e.fields())
	}
	return droppedFromAtomic(owned, map[string]any(o), map[string]any(definition), nil)
}

func droppedFromAtomic(owned *fieldpath.Set, value, defined any, at merge.KeyedPath) (found []merge.KeyedPath) {
	if defined == nil {
		return nil
	}
	for _, element := range firstElements(owned) {
		step := stepOf(element)
		found = append(found, droppedFromAtomic(owned.WithPrefix(element), step.SelectFrom(value), step.SelectFrom(defined),
			at.Child(step))...)
	}
	fields, _ := value.(map[string]any)
	for key := range fields {
		if step := (merge.PathStep{Name: key}); owned.Empty() && len(at) > 0 && step.SelectFrom(defined) == nil {
			found = append(found, at.Child(step))
		}
	}
	return found
}
