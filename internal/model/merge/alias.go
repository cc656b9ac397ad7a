package merge

import (
	"reflect"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// FieldWithTwoNames is a field that the API server stores under two names, such as a pod's serviceAccountName and
// serviceAccount. The server fills in each from the other, and the current name wins. So removing only one has no
// effect, and neither has changing only the old one.
type FieldWithTwoNames struct{ Current, Old KeyedPath }

var podSpecPaths = []object.Path{
	{"spec"},
	{"template", "spec"},
	{"spec", "template", "spec"},
	{"spec", "jobTemplate", "spec", "template", "spec"},
}

// FieldsWithTwoNames returns the fields of a live object that the server stores under two names.
func FieldsWithTwoNames(live object.Object) []FieldWithTwoNames {
	var aliases []FieldWithTwoNames
	for _, path := range podSpecPaths {
		if live.Get(path.Child("serviceAccount")...) == nil {
			continue
		}
		if _, builtin := schema.TypeOfKind(live.APIVersion(), live.Kind()); !builtin {
			return nil
		}
		var podSpec KeyedPath
		for _, name := range path {
			podSpec = podSpec.Child(PathStep{Name: name})
		}
		aliases = append(aliases, FieldWithTwoNames{
			Current: podSpec.Child(PathStep{Name: "serviceAccountName"}),
			Old:     podSpec.Child(PathStep{Name: "serviceAccount"}),
		})
	}
	return aliases
}

// Value returns the field's value in an object under either of its names, or nil.
func (a FieldWithTwoNames) Value(o object.Object) any {
	for _, field := range []KeyedPath{a.Current, a.Old} {
		if value := field.valueIn(o); value != nil && value != "" {
			return value
		}
	}
	return nil
}

// syncAliases sets both names of an aliased field to the same value in merged, if the merge changed either of them.
func syncAliases(live, definition, merged object.Object) {
	for _, alias := range FieldsWithTwoNames(live) {
		changed := func(field KeyedPath) bool { return !object.Equal(field.valueIn(live), field.valueIn(merged)) }
		if !changed(alias.Current) && !changed(alias.Old) {
			continue
		}
		value := alias.Value(definition)
		for _, field := range []KeyedPath{alias.Current, alias.Old} {
			if path := field.IndexedPathIn(live); path != nil && value != nil {
				merged.Set(value, path...)
			} else if path != nil {
				merged.Delete(path...)
			}
		}
	}
}

// withAliases adjusts a list of fields to remove, so that an aliased field is removed under both names. If the manifest
// sets the field under its other name, neither is removed.
func withAliases(nulled []KeyedPath, live, definition object.Object) []KeyedPath {
	for _, alias := range FieldsWithTwoNames(live) {
		others := slices.DeleteFunc(slices.Clone(nulled), func(field KeyedPath) bool {
			return reflect.DeepEqual(field, alias.Current) || reflect.DeepEqual(field, alias.Old)
		})
		if len(others) < len(nulled) && alias.Value(definition) == nil {
			others = append(others, alias.Current, alias.Old)
		}
		nulled = others
	}
	return nulled
}
