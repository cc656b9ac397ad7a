package schema

import "github.com/hawser-k8s/hawser/internal/model/object"

// former is what a field held before an update. It does not exist for a new field, or for an item of a list without keys.
type former struct {
	value  any
	exists bool
}

func (f former) field(key string) former {
	fields, _ := f.value.(map[string]any)
	value, exists := fields[key]
	return former{value, exists}
}

// formerItems returns, for each item of a list, the one that had its keys.
func (c Custom) formerItems(items []any, was former) []former {
	formers := make([]former, len(items))
	if c.listType() != "map" {
		return formers
	}
	byKeys := map[string]former{}
	old, _ := was.value.([]any)
	for _, item := range old {
		keys, isWhole := c.keysOf(item)
		if id := string(object.Canonical(keys)); isWhole && !byKeys[id].exists {
			byKeys[id] = former{item, true}
		}
	}
	for i, item := range items {
		keys, _ := c.keysOf(item)
		formers[i] = byKeys[string(object.Canonical(keys))]
	}
	return formers
}

// isUnchanged compares as the server does for ratcheting. The order of a list with keys does not count, and a
// mapping is never unchanged if it has a field that the schema does not name.
func (c Custom) isUnchanged(value any, was former) bool {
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
	for i, old := range c.formerItems(items, was) {
		if !c.Item().isUnchanged(items[i], old) {
			return false
		}
	}
	old, wasList := was.value.([]any)
	return wasList && len(old) == len(items)
}
