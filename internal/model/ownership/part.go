package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PartManagedBy returns the part of a definition whose fields a manager owns in the live object. If that has no
// managedFields, nothing can be told, and it returns the whole.
func PartManagedBy(manager string, definition, live object.Object) object.Object {
	entries := entriesOf(live)
	if len(entries) == 0 {
		return definition
	}
	owned, others := splitFields(entries, func(e entry) bool { return e.Name == manager })
	part, _ := partIn(owned, owned.Union(others), map[string]any(definition)).(map[string]any)
	return part
}

// partIn takes a field inside which no manager lists anything for a leaf, which is owned with all that is in it.
func partIn(owned, anyones *fieldpath.Set, value any) any {
	if anyones.Empty() {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		part := map[string]any{}
		for key, item := range v {
			if element := fieldpath.FieldNameElement(key); mentions(owned, element) {
				part[key] = partIn(owned.WithPrefix(element), anyones.WithPrefix(element), item)
			}
		}
		return part
	case []any:
		part, steps := []any{}, elements(owned)
		for _, item := range v {
			if i := slices.IndexFunc(steps, func(step fieldpath.PathElement) bool { return stepOf(step).In([]any{item}) != nil }); i >= 0 {
				inside := partIn(owned.WithPrefix(steps[i]), anyones.WithPrefix(steps[i]), item)
				part = append(part, withKeys(inside, stepOf(steps[i]).Keys))
			}
		}
		return part
	}
	return value
}

// withKeys gives a list's item the keys that identify it, which its manager need not own.
func withKeys(item any, keys map[string]any) any {
	if fields, isMapping := item.(map[string]any); isMapping {
		for key, value := range keys {
			if key != "protocol" || value != "TCP" { // That default is not the definition's to remove.
				fields[key] = value
			}
		}
	}
	return item
}
