package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// IsAppliedBy reports whether a field manager has written an object by server-side apply.
func IsAppliedBy(o object.Object, manager string) bool {
	return slices.ContainsFunc(entriesOf(o), func(e entry) bool { return e.appliesAs(manager) })
}

// ManagersOf returns the field managers that own the field at a path of mapping keys, or any field nested under it.
func ManagersOf(o object.Object, path ...string) []Manager {
	var managers []Manager
	for _, e := range entriesOf(o) {
		if containsPath(e.fields(), pathOf(path...)) {
			managers = append(managers, e.Manager)
		}
	}
	return managers
}

func containsPath(set *fieldpath.Set, path fieldpath.Path) bool {
	for _, element := range path {
		if !containsElement(set, element) {
			return false
		}
		set = set.WithPrefix(element)
	}
	return true
}

// OtherManagerOfField returns the name of a field manager that owns a field, or "" if there is none. It ignores the
// server-side apply entry of the manager except.
func OtherManagerOfField(o object.Object, field merge.KeyedPath, except string) string {
	for _, e := range entriesOf(o) {
		if !e.appliesAs(except) && owns(e.fields(), field) {
			return e.Name
		}
	}
	return ""
}

func owns(set *fieldpath.Set, field merge.KeyedPath) bool {
	if len(field) == 0 {
		return true
	}
	return slices.ContainsFunc(firstElements(set), func(element fieldpath.PathElement) bool {
		if !sameStep(stepOf(element), field[0]) {
			return false
		}
		inside := set.WithPrefix(element)
		return inside.Empty() || owns(inside, field[1:]) // A leaf of the set owns everything inside it.
	})
}

// sameStep reports whether two steps select the same field or list item. wanted may omit keys that have defaults, as a
// manifest does.
func sameStep(owned, wanted merge.PathStep) bool {
	if owned.Keys != nil {
		return wanted.SelectFrom([]any{owned.Keys}) != nil
	}
	return owned.Name == wanted.Name && object.Equal(owned.Value, wanted.Value)
}

// LacksStatusSubresource reports whether managedFields show that an object's status is written together with the rest
// of it, which is the case for kinds without a status subresource.
func LacksStatusSubresource(o object.Object) bool {
	entries := slices.DeleteFunc(entriesOf(o), func(e entry) bool { return e.fieldsV1["f:status"] == nil })
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e entry) bool { return e.subresource != "" })
}

// LastManagerToWrite returns the field manager, other than except, that most recently wrote the field at a path or anything
// inside it. It returns "" if there is none, as for a removed field, since managedFields does not record removals.
func LastManagerToWrite(live object.Object, path object.Path, except string) string {
	var editor entry
	for _, e := range entriesOf(live) {
		if e.Name != except && e.time >= editor.time && ownsPath(e.fields(), map[string]any(live), nil, path) {
			editor = e
		}
	}
	return editor.Name
}

// IsUpdatedBy reports whether any of the given field managers owns fields through an update or a patch, as opposed to
// server-side apply.
func IsUpdatedBy(o object.Object, managers ...string) bool {
	return len(ManagedFieldsWithoutUpdatesBy(o, managers...)) < len(o.List("metadata", "managedFields"))
}

// ManagedFieldsWithoutUpdatesBy returns an object's managedFields without the given managers' Update entries. Their
// Apply entries are kept.
func ManagedFieldsWithoutUpdatesBy(o object.Object, managers ...string) []any {
	return slices.DeleteFunc(slices.Clone(o.List("metadata", "managedFields")), func(item any) bool {
		fields, _ := item.(map[string]any)
		e := object.Object(fields)
		return slices.Contains(managers, e.String("manager")) && e["operation"] == "Update" && e["subresource"] == nil
	})
}
