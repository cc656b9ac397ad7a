package ownership

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// DroppedFromEmptied returns the fields that a manager's apply removes from the mappings and lists that its definition
// gives as {} or []. In a custom object the server turns those into null, which it then stores or refuses.
func DroppedFromEmptied(live, definition object.Object, manager string) []merge.Field {
	if _, builtin := schema.For(live.APIVersion(), live.Kind()); builtin {
		return nil
	}
	return slices.DeleteFunc(NoLongerApplied(live, definition, manager), func(field merge.Field) bool {
		return field[0].Name == "metadata" || !isEmptyAt(definition, field.Parent())
	})
}

// WithEmptiedParents adds to some fields the mappings that their removal would leave empty, if the definition lacks
// those and only the manager or a person's tools have written them.
func WithEmptiedParents(live, definition object.Object, fields []merge.Field, manager string) []merge.Field {
	others := slices.DeleteFunc(entriesOf(live), func(e entry) bool { return e.Name == manager || e.writtenByHand() })
	rest := merge.Without(live, fields)
	all := slices.Clone(fields)
	for _, field := range fields {
		for parent := field.Parent(); isEmptyAt(rest, parent) && parent.Locate(definition) == nil; parent = parent.Parent() {
			if slices.ContainsFunc(others, func(e entry) bool { return owns(e.fields(), parent) }) {
				break
			}
			rest.Delete(parent.Locate(rest)...)
			all = append(all, parent)
		}
	}
	return all
}

func isEmptyAt(o object.Object, field merge.Field) bool {
	path := field.Locate(o)
	if path == nil {
		return false
	}
	switch value := o.Get(path...).(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return false
}
