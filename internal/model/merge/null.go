// Package merge computes locally what an object will become when a manifest is patched, applied or replaced. If the
// result equals the live object, no request is needed. Otherwise only the server can tell whether anything changes,
// because it fills in defaults and normalises values.
//
// The code calls the user's manifest a "definition", as the k8s module does. A null in a definition means that the
// field must be absent. The few nulls that are real values are marked first by [MarkNullsToStore], so that no merge
// treats them as removals.
package merge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

const storedNull = "\x00null"

// MarkNullsToStore replaces, in place, each null in a manifest that should be stored as a value with a marker, so that
// merging does not treat it as a removal. Those are the nulls in nullable fields, in a CRD's defaults and enums and, if
// freeForm is set, in fields without a schema.
func MarkNullsToStore(definition object.Object, custom schema.CRDSchema, freeForm bool) {
	if definition.GroupKind() == object.CRD {
		for _, version := range definition.MapsAt("spec", "versions") {
			markInSchema(version.Map("schema", "openAPIV3Schema"))
		}
		return
	}
	for key, value := range definition {
		if key != "metadata" {
			definition[key] = markNullable(value, custom.Field(key), freeForm)
		}
	}
}

func markNullable(value any, custom schema.CRDSchema, freeForm bool) any {
	switch v := value.(type) {
	case nil:
		if custom.IsNullable() || custom.IsFreeForm && freeForm {
			return storedNull
		}
	case map[string]any:
		for key, item := range v {
			v[key] = markNullable(item, custom.Field(key), freeForm)
		}
	case []any:
		for i, item := range v {
			v[i] = markNullable(item, custom.ListItemSchema(), freeForm)
		}
	}
	return value
}

func markInSchema(value any) {
	switch node := value.(type) {
	case []any:
		for _, item := range node {
			markInSchema(item)
		}
	case map[string]any:
		for keyword, item := range node {
			switch {
			case item == nil:
			case slices.Contains([]string{"default", "enum", "example"}, keyword):
				markAll(item)
			// The keys under "properties" are field names, so a field called "default" is not the schema keyword.
			case keyword == "properties":
				properties, _ := item.(map[string]any)
				for _, property := range properties {
					markInSchema(property)
				}
			default:
				markInSchema(item)
			}
		}
	}
}

func markAll(value any) {
	object.ReplaceScalars(value, func(scalar any) any {
		if scalar == nil {
			return storedNull
		}
		return scalar
	})
}

// BodyForCreate returns a copy of a manifest as it is sent in a create request. Fields set to null are removed, and the
// markers from [MarkNullsToStore] become nulls again.
func BodyForCreate(definition object.Object) object.Object { return resolveNulls(definition.Copy()) }

func resolveNulls(o object.Object) object.Object {
	object.DropNulls(o)
	object.ReplaceScalars(o, func(scalar any) any {
		if scalar == storedNull {
			return nil
		}
		return scalar
	})
	return o
}

// withNullsMarked returns a copy of a live object with every null replaced by a marker, because a null in a live object
// is a stored value.
func withNullsMarked(live object.Object) object.Object {
	live = live.Copy()
	markAll(live)
	return live
}

// HasNullToStore reports whether a manifest has a null that [MarkNullsToStore] marked as a value to store.
func HasNullToStore(definition object.Object) bool { return object.HasNull(BodyForCreate(definition)) }

// FieldsSetToNull returns the fields of live that a manifest sets to null, which means that they must be removed.
func FieldsSetToNull(live, definition object.Object) []KeyedPath {
	t, _ := schema.TypeOfKind(live.APIVersion(), live.Kind())
	fields := nulledFields(map[string]any(live), map[string]any(definition), schema.StructField{Type: t}, nil)
	return withAliases(fields, live, definition)
}

func nulledFields(live, defined any, field schema.StructField, at KeyedPath) []KeyedPath {
	var found []KeyedPath
	switch d := defined.(type) {
	case nil:
		return []KeyedPath{at}
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, item := range d {
			if fields[key] != nil {
				found = append(found, nulledFields(fields[key], item, field.Field(key), at.Child(PathStep{Name: key}))...)
			}
		}
	case []any:
		items, _ := live.([]any)
		index := NewListIndex(items)
		for _, item := range d {
			if identity, ok := stepToItem(item, field.MergeKey()); ok {
				if i := index.Find(identity); i >= 0 {
					found = append(found,
						nulledFields(items[i], item, schema.StructField{Type: field.ListItemType()}, at.Child(identity))...)
				}
			}
		}
	}
	return found
}
