package schema

import "github.com/hawser-k8s/hawser/internal/model/object"

// oldValue is a field's value before an update. exists is false for a new field, and for an item of a list without keys.
type oldValue struct {
	value  any
	exists bool
}

func (f oldValue) field(key string) oldValue {
	fields, _ := f.value.(map[string]any)
	value, exists := fields[key]
	return oldValue{value, exists}
}

// oldItems returns, for each item of a keyed list, the item with the same keys before the update.
func (c CRDSchema) oldItems(items []any, was oldValue) []oldValue {
	oldValues := make([]oldValue, len(items))
	if c.listType() != "map" {
		return oldValues
	}
	byKeys := map[string]oldValue{}
	old, _ := was.value.([]any)
	for _, item := range old {
		keys, isWhole := c.keysOf(item)
		if id := string(object.CanonicalJSON(keys)); isWhole && !byKeys[id].exists {
			byKeys[id] = oldValue{item, true}
		}
	}
	for i, item := range items {
		keys, _ := c.keysOf(item)
		oldValues[i] = byKeys[string(object.CanonicalJSON(keys))]
	}
	return oldValues
}

// isUnchanged reports whether an update leaves a value as it was, in which case the server skips its validation
// ("ratcheting"). As on the server, the order of a keyed list is ignored, and a mapping with an undeclared field always
// counts as changed.
func (c CRDSchema) isUnchanged(value any, was oldValue) bool {
	if !was.exists || c.node == nil {
		return false
	}
	if fields, isMapping := value.(map[string]any); isMapping {
		for key, item := range fields {
			if !c.Field(key).isUnchanged(item, was.field(key)) {
				return false
			}
		}
		old, wasMapping := was.value.(map[string]any)
		return wasMapping && len(old) == len(fields)
	}
	items, isList := value.([]any)
	if !isList || c.listType() != "map" {
		return object.Equal(value, was.value)
	}
	for i, old := range c.oldItems(items, was) {
		if !c.ListItemSchema().isUnchanged(items[i], old) {
			return false
		}
	}
	old, wasList := was.value.([]any)
	return wasList && len(old) == len(items)
}
