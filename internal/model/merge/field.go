package merge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Field leads into an object as managedFields does: to a list's item by its key, not its index,
// so that it means the same in every state of the object.
type Field []Step

// Step is a mapping's key, a list's item with these keys, or a list's item with this value.
type Step struct {
	Name  string
	Keys  map[string]any
	Value any
}

// Child returns a new field, one step longer.
func (f Field) Child(next Step) Field { return append(slices.Clip(f), next) }

// Parent returns the mapping or the list that holds the field.
func (f Field) Parent() Field { return f[:len(f)-1] }

// stepTo returns the step to an item of a list that has a merge key.
func stepTo(item any, mergeKey string) (Step, bool) {
	fields, _ := item.(map[string]any)
	if mergeKey == "" || fields[mergeKey] == nil {
		return Step{}, false
	}
	keys := map[string]any{mergeKey: fields[mergeKey]}
	if secondary, ok := secondaryKeys[mergeKey]; ok && fields[secondary.name] != nil {
		keys[secondary.name] = fields[secondary.name]
	}
	return Step{Keys: keys}, true
}

// indexIn lets an item leave out some of the keys, as a definition does those that have defaults.
func (s Step) indexIn(items []any) int {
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

// isDefault is false for a secondary key, such as a port's protocol, that has another value than an item without it gets.
func (s Step) isDefault(key string) bool {
	for mergeKey := range s.Keys {
		if secondary := secondaryKeys[mergeKey]; secondary.name == key {
			return s.Keys[key] == secondary.fallback
		}
	}
	return true
}

// In returns what the step leads to from a value, or nil.
func (s Step) In(value any) any {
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

// Locate returns the field's path in one state of an object, or nil if it is not there.
func (f Field) Locate(o object.Object) object.Path {
	var path object.Path
	var value any = map[string]any(o)
	for _, s := range f {
		if items, isList := value.([]any); isList {
			path = path.Index(s.indexIn(items))
		} else {
			path = path.Child(s.Name)
		}
		if value = s.In(value); value == nil {
			return nil
		}
	}
	return path
}

func (f Field) valueIn(o object.Object) any {
	if path := f.Locate(o); path != nil {
		return o.Get(path...)
	}
	return nil
}

// CopyField gives a mapping's key in dst the value that it has in src. It does nothing if dst lacks the mapping, or src the key.
func CopyField(dst, src object.Object, field Field) {
	var parent any = map[string]any(dst)
	for _, step := range field.Parent() {
		parent = step.In(parent)
	}
	mapping, _ := parent.(map[string]any)
	if key, value := field[len(field)-1].Name, field.valueIn(src); mapping != nil && value != nil {
		mapping[key] = object.CopyValue(value)
	}
}

// Without returns a copy of an object with some fields removed.
func Without(o object.Object, fields []Field) object.Object {
	o = o.Copy()
	for _, field := range fields {
		if path := field.Locate(o); path != nil {
			o.Delete(path...)
		}
	}
	return o
}

// Removed returns those of the fields, or of their parts, that are not the same in after as in
// before. A field that comes back by itself is one of the server's defaults.
func Removed(fields []Field, before, after object.Object) []Field {
	var removed []Field
	for _, field := range fields {
		was, is := field.valueIn(before), field.valueIn(after)
		wasMapping, _ := was.(map[string]any)
		_, isMapping := is.(map[string]any)
		switch {
		case object.Equal(was, is):
		case wasMapping != nil && isMapping:
			for key := range wasMapping {
				removed = append(removed, Removed([]Field{field.Child(Step{Name: key})}, before, after)...)
			}
		default:
			removed = append(removed, field)
		}
	}
	return removed
}

// Names returns the sorted paths of fields, in the syntax of hidden_fields.
func Names(fields []Field, o object.Object) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Locate(o).String()
	}
	slices.Sort(names)
	return names
}

// FieldAt returns the field that a path leads to in the first of some states of an object that has
// it. A path into a list without keys stops at the list, which is written whole.
func FieldAt(path object.Path, states ...object.Object) Field {
	state := states[max(slices.IndexFunc(states, func(o object.Object) bool { return o.Get(path...) != nil }), 0)]
	t, _ := schema.For(state.APIVersion(), state.Kind())
	var field Field
	for end, structure := 0, (schema.Field{Type: t}); end < len(path); end++ {
		if state.List(path[:end]...) == nil {
			field = field.Child(Step{Name: path[end]})
			structure = structure.Field(path[end])
			continue
		}
		item, keyed := stepTo(state.Get(path[:end+1]...), structure.MergeKey())
		if !keyed {
			break
		}
		field = field.Child(item)
		structure = schema.Field{Type: structure.Item()}
	}
	return field
}
