package change

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// ChangedFields returns Before and After reduced to the fields that differ, as the k8s module's diff result shows them.
// For a list with a merge key, such as containers, it keeps only the items that differ, each with its key.
func (c Change) ChangedFields() (before, after map[string]any) {
	t, _ := schema.TypeOfKind(c.APIVersion, c.Kind)
	return changedFields(c.Before, c.After, t)
}

func changedFields(before, after map[string]any, t schema.Type) (old, current map[string]any) {
	old = map[string]any{}
	current = map[string]any{}
	for _, d := range object.Compare(before, after) {
		oldParent, newParent, field := old, current, t.Field(d.Path[0])
		key := d.Path[len(d.Path)-1]
		for i, parent := range d.Path[:len(d.Path)-1] {
			oldParent, newParent, field = mappingIn(oldParent, parent), mappingIn(newParent, parent), field.Field(d.Path[i+1])
		}
		was, is := withoutEqualItems(d.Before, d.After, field)
		if d.InBefore {
			oldParent[key] = was
		}
		if d.InAfter {
			newParent[key] = is
		}
	}
	return old, current
}

// mappingIn returns the mapping under a key, which it creates if there is none.
func mappingIn(parent map[string]any, key string) map[string]any {
	child, exists := parent[key].(map[string]any)
	if !exists {
		child = map[string]any{}
		parent[key] = child
	}
	return child
}

// withoutEqualItems reduces two states of a list with a merge key to the items that differ. It returns any other values,
// and lists that differ only in their order, unchanged.
func withoutEqualItems(was, is any, field schema.StructField) (old, current any) {
	before, wasList := was.([]any)
	after, isList := is.([]any)
	if wasList && isList && field.MergeKey() != "" {
		if old, current := changedItems(before, after, field); len(old)+len(current) > 0 {
			return old, current
		}
	}
	return was, is
}

// changedItems returns the items of a keyed list that differ. Like kubernetes.core, it lists the added or removed items
// first, and then the modified items. It returns empty lists if only the order changed.
func changedItems(before, after []any, field schema.StructField) (old, current []any) {
	key := field.MergeKey()
	old = []any{}
	current = []any{}
	var oldParts, newParts []any
	gone, unmatched := itemsNotIn(before, after), itemsNotIn(after, before)
	byKey := map[string][]int{}
	for i, item := range unmatched {
		is, _ := item.(map[string]any)
		byKey[fmt.Sprint(is[key])] = append(byKey[fmt.Sprint(is[key])], i)
	}
	for _, item := range gone {
		was, _ := item.(map[string]any)
		id := fmt.Sprint(was[key])
		if len(byKey[id]) == 0 {
			old = append(old, item)
			continue
		}
		is, _ := unmatched[byKey[id][0]].(map[string]any)
		unmatched[byKey[id][0]] = nil
		byKey[id] = byKey[id][1:]
		from, to := changedFields(was, is, field.ListItemType())
		from[key] = was[key]
		to[key] = is[key]
		oldParts = append(oldParts, from)
		newParts = append(newParts, to)
	}
	unmatched = slices.DeleteFunc(unmatched, func(item any) bool { return item == nil })
	return append(old, oldParts...), append(append(current, unmatched...), newParts...)
}

// itemsNotIn returns the items that have no equal in others. Duplicates are counted, so each item of others cancels only
// one item.
func itemsNotIn(items, others []any) []any {
	counts := map[string]int{}
	for _, other := range others {
		counts[string(object.CanonicalJSON(other))]++
	}
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		spelling := string(object.CanonicalJSON(item))
		counts[spelling]--
		return counts[spelling] >= 0
	})
}
