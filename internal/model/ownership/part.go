package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// FieldsManagedBy returns a manifest reduced to the fields that a field manager owns in the live object. If the live
// object has no managedFields, it returns the whole manifest.
func FieldsManagedBy(manager string, definition, live object.Object) object.Object {
	entries := entriesOf(live)
	if len(entries) == 0 {
		return definition
	}
	owned, others := splitFields(entries, func(e entry) bool { return e.Name == manager })
	part, _ := ownedPart(owned, owned.Union(others), map[string]any(definition)).(map[string]any)
	return part
}

// ownedPart returns the part of a value that the set owned covers. ownedByAny is the union of all managers' fields. If that
// lists nothing inside the value, the value is atomic and is returned whole.
func ownedPart(owned, ownedByAny *fieldpath.Set, value any) any {
	if ownedByAny.Empty() {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		part := map[string]any{}
		for key, item := range v {
			if element := fieldpath.FieldNameElement(key); containsElement(owned, element) {
				part[key] = ownedPart(owned.WithPrefix(element), ownedByAny.WithPrefix(element), item)
			}
		}
		return part
	case []any:
		part, steps := []any{}, firstElements(owned)
		for _, item := range v {
			selectsItem := func(step fieldpath.PathElement) bool { return stepOf(step).SelectFrom([]any{item}) != nil }
			if i := slices.IndexFunc(steps, selectsItem); i >= 0 {
				inside := ownedPart(owned.WithPrefix(steps[i]), ownedByAny.WithPrefix(steps[i]), item)
				part = append(part, withKeys(inside, stepOf(steps[i]).Keys))
			}
		}
		return part
	}
	return value
}

// withKeys adds to a list item the merge keys that identify it, since its manager may not own those fields.
func withKeys(item any, keys map[string]any) any {
	if fields, isMapping := item.(map[string]any); isMapping {
		for key, value := range keys {
			// TCP is the server's default, so it must not look like a field that the manifest set.
			if key != "protocol" || value != "TCP" {
				fields[key] = value
			}
		}
	}
	return item
}
