package merge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// KeyedPath is a path into an object that identifies list items by key, as managedFields does, and not by index. It
// therefore refers to the same item even after the list is reordered.
type KeyedPath []PathStep

// PathStep is one element of a Field. It selects a mapping's key by Name, a list item by its Keys, or an item of a set by
// its Value.
type PathStep struct {
	Name  string
	Keys  map[string]any
	Value any
}

// Child returns a new Field with one more step at its end.
func (f KeyedPath) Child(next PathStep) KeyedPath { return append(slices.Clip(f), next) }

// Parent returns the path of the mapping or the list that contains the field.
func (f KeyedPath) Parent() KeyedPath { return f[:len(f)-1] }

// stepToItem returns the Step that selects a list item by its merge key. It returns false if the list or the item has no
// such key.
func stepToItem(item any, mergeKey string) (PathStep, bool) {
	fields, _ := item.(map[string]any)
	if mergeKey == "" || fields[mergeKey] == nil {
		return PathStep{}, false
	}
	keys := map[string]any{mergeKey: fields[mergeKey]}
	if secondary, ok := secondaryKeys[mergeKey]; ok && fields[secondary.name] != nil {
		keys[secondary.name] = fields[secondary.name]
	}
	return PathStep{Keys: keys}, true
}

// indexIn returns the index of the list item that the step selects, or -1. An item may omit a key that has its default
// value, as a manifest omits "protocol: TCP".
func (s PathStep) indexIn(items []any) int {
	if s.Keys == nil {
		return slices.IndexFunc(items, func(item any) bool { return s.Value != nil && object.Equal(item, s.Value) })
	}
	best := -1
	bestMatches := 0
	for i, item := range items {
		fields, _ := item.(map[string]any)
		matches := 0
		for key, value := range s.Keys {
			if object.Equal(fields[key], value) {
				matches++
			} else if fields[key] != nil || !s.isDefault(key) {
				matches = 0
				break
			}
		}
		if matches > bestMatches {
			best = i
			bestMatches = matches
		}
	}
	return best
}

// isDefault reports whether an item that omits a key can still match the step. It is false if the key is a secondary
// key with a non-default value, such as "protocol: UDP".
func (s PathStep) isDefault(key string) bool {
	for mergeKey := range s.Keys {
		if secondary := secondaryKeys[mergeKey]; secondary.name == key {
			return s.Keys[key] == secondary.fallback
		}
	}
	return true
}

// SelectFrom returns the child of a mapping or a list that the step selects, or nil.
func (s PathStep) SelectFrom(value any) any {
	switch v := value.(type) {
	case map[string]any:
		if s.Keys == nil && s.Value == nil {
			return v[s.Name]
		}
	case []any:
		if i := s.indexIn(v); i >= 0 {
			return v[i]
		}
	}
	return nil
}

// IndexedPathIn returns the field's path in an object, with list keys resolved to indexes. It returns nil if the object
// lacks the field.
func (f KeyedPath) IndexedPathIn(o object.Object) object.Path {
	var path object.Path
	var value any = map[string]any(o)
	for _, s := range f {
		if items, isList := value.([]any); isList {
			path = path.Index(s.indexIn(items))
		} else {
			path = path.Child(s.Name)
		}
		if value = s.SelectFrom(value); value == nil {
			return nil
		}
	}
	return path
}

func (f KeyedPath) valueIn(o object.Object) any {
	if path := f.IndexedPathIn(o); path != nil {
		return o.Get(path...)
	}
	return nil
}

// CopyField copies the value of one mapping key from src to dst. It does nothing if src lacks the key, or dst lacks the
// parent mapping.
func CopyField(dst, src object.Object, field KeyedPath) {
	var parent any = map[string]any(dst)
	for _, step := range field.Parent() {
		parent = step.SelectFrom(parent)
	}
	mapping, _ := parent.(map[string]any)
	if key, value := field[len(field)-1].Name, field.valueIn(src); mapping != nil && value != nil {
		mapping[key] = object.CopyValue(value)
	}
}

// WithoutFields returns a copy of an object with some fields removed.
func WithoutFields(o object.Object, fields []KeyedPath) object.Object {
	o = o.Copy()
	for _, field := range fields {
		if path := field.IndexedPathIn(o); path != nil {
			o.Delete(path...)
		}
	}
	return o
}

// ChangedFields returns the fields, or their subfields, whose values differ between before and after. It is used after
// a dry run that removes the fields: a field that comes back with the same value is a server default.
func ChangedFields(fields []KeyedPath, before, after object.Object) []KeyedPath {
	var removed []KeyedPath
	for _, field := range fields {
		was, is := field.valueIn(before), field.valueIn(after)
		wasMapping, _ := was.(map[string]any)
		_, isMapping := is.(map[string]any)
		switch {
		case object.Equal(was, is):
		case wasMapping != nil && isMapping:
			for key := range wasMapping {
				removed = append(removed, ChangedFields([]KeyedPath{field.Child(PathStep{Name: key})}, before, after)...)
			}
		default:
			removed = append(removed, field)
		}
	}
	return removed
}

// FormatKeyedPaths formats fields as sorted paths such as "spec.containers[0].image", using the list indexes in o.
func FormatKeyedPaths(fields []KeyedPath, o object.Object) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.IndexedPathIn(o).String()
	}
	slices.Sort(names)
	return names
}

// KeyedPathAt converts an index-based path to a key-based Field, using the first of the given objects that has a value at
// the path. A path into a list without merge keys stops at the list, because such a list is always written whole.
func KeyedPathAt(path object.Path, states ...object.Object) KeyedPath {
	state := states[max(slices.IndexFunc(states, func(o object.Object) bool { return o.Get(path...) != nil }), 0)]
	t, _ := schema.TypeOfKind(state.APIVersion(), state.Kind())
	var field KeyedPath
	for end, structure := 0, (schema.StructField{Type: t}); end < len(path); end++ {
		if state.List(path[:end]...) == nil {
			field = field.Child(PathStep{Name: path[end]})
			structure = structure.Field(path[end])
			continue
		}
		item, keyed := stepToItem(state.Get(path[:end+1]...), structure.MergeKey())
		if !keyed {
			break
		}
		field = field.Child(item)
		structure = schema.StructField{Type: structure.ListItemType()}
	}
	return field
}
