package merge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// foreignFields stops a client-side apply from removing fields that other clients set. If a manifest drops all its
// labels, a three-way patch removes the whole labels mapping, including other clients' labels. Putting an empty mapping
// in the manifest makes the patch remove only the keys that were applied before.
type foreignFields struct {
	isDefault func(object.Path, any) bool
}

// protect edits the last-applied record and the manifest in place, so that a three-way patch of them keeps other
// clients' fields.
func (s foreignFields) protect(record, definition, live map[string]any, t schema.Type, path object.Path) {
	for key, applied := range record {
		if applied == nil && live[key] != storedNull {
			delete(record, key) // The last apply did not set the field, so its live value belongs to someone else.
			continue
		}
		field := t.Field(key)
		if _, defined := definition[key]; !defined && s.hasForeignContent(applied, live[key], field, path.Child(key)) {
			definition[key] = map[string]any{}
			if field.IsMergingList() {
				definition[key] = []any{}
			}
		}
		s.protectInside(applied, definition[key], live[key], field, path.Child(key))
	}
}

func (s foreignFields) protectInside(applied, defined, live any, field schema.StructField, path object.Path) {
	switch was := applied.(type) {
	case map[string]any:
		is, stillDefined := defined.(map[string]any)
		if current, _ := live.(map[string]any); stillDefined {
			s.protect(was, is, current, field.Type, path)
		}
	case []any:
		definedItems, _ := defined.([]any)
		liveItems, _ := live.([]any)
		definedIndex, liveIndex := NewListIndex(definedItems), NewListIndex(liveItems)
		for _, item := range was {
			if identity, ok := stepToItem(item, field.MergeKey()); ok {
				itemPath := path.Index(liveIndex.Find(identity))
				s.protectInside(item, definedIndex.Item(identity), liveIndex.Item(identity), schema.StructField{Type: field.ListItemType()},
					itemPath)
			}
		}
	}
}

// hasForeignContent reports whether a live value contains anything that was neither in the last apply nor defaulted, so
// another client set it.
func (s foreignFields) hasForeignContent(applied, live any, field schema.StructField, path object.Path) bool {
	switch current := live.(type) {
	case map[string]any:
		was, wasMapping := applied.(map[string]any)
		if !wasMapping && applied != nil {
			return false
		}
		for key, item := range current {
			// Scalar fields of a built-in struct do not count. They may be defaults, which would be invalid if they
			// alone remained.
			if _, ours := was[key]; ours || field.IsStruct() {
				if s.hasForeignContent(was[key], item, field.Field(key), path.Child(key)) {
					return true
				}
			} else if !s.isDefault(unescapePath(path.Child(key)), item) {
				return true
			}
		}
	case []any:
		was, _ := applied.([]any)
		index := NewListIndex(was)
		return field.IsMergingList() && slices.ContainsFunc(current, func(item any) bool {
			identity, keyed := stepToItem(item, field.MergeKey())
			if !keyed {
				identity = PathStep{Value: item}
			}
			return index.Find(identity) < 0
		})
	}
	return false
}
