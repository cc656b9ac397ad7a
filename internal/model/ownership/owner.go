package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// AppliedBy reports whether a manager has applied an object on the server's side.
func AppliedBy(o object.Object, manager string) bool {
	return slices.ContainsFunc(entriesOf(o), func(e entry) bool { return e.appliesAs(manager) })
}

// ManagersOf returns the managers that list the field at a path of mapping keys, or anything inside it.
func ManagersOf(o object.Object, path ...string) []Manager {
	var managers []Manager
	for _, e := range entriesOf(o) {
		if lists(e.fields(), pathOf(path...)) {
			managers = append(managers, e.Manager)
		}
	}
	return managers
}

func lists(set *fieldpath.Set, path fieldpath.Path) bool {
	for _, element := range path {
		if !mentions(set, element) {
			return false
		}
		set = set.WithPrefix(element)
	}
	return true
}

// OtherOwner returns a manager of a field, apart from the one that applies as except, or "".
func OtherOwner(o object.Object, field merge.Field, except string) string {
	for _, e := range entriesOf(o) {
		if !e.appliesAs(except) && owns(e.fields(), field) {
			return e.Name
		}
	}
	return ""
}

func owns(set *fieldpath.Set, field merge.Field) bool {
	if len(field) == 0 {
		return true
	}
	return slices.ContainsFunc(elements(set), func(element fieldpath.PathElement) bool {
		if !sameStep(stepOf(element), field[0]) {
			return false
		}
		inside := set.WithPrefix(element)
		return inside.Empty() || owns(inside, field[1:]) // A leaf is owned with all that is in it.
	})
}

// sameStep lets wanted leave out the keys that have defaults, as a definition does.
func sameStep(owned, wanted merge.Step) bool {
	if owned.Keys != nil {
		return wanted.In([]any{owned.Keys}) != nil
	}
	return owned.Name == wanted.Name && object.Equal(owned.Value, wanted.Value)
}

// StatusIsInline reports whether an object's status is written with the rest of it, as it is in a
// kind that has no status subresource.
func StatusIsInline(o object.Object) bool {
	entries := slices.DeleteFunc(entriesOf(o), func(e entry) bool { return e.fieldsV1["f:status"] == nil })
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e entry) bool { return e.subresource != "" })
}

// LastEditor returns the manager, other than except, that last wrote at or inside a path, or "". Nothing records who removed a field.
func LastEditor(live object.Object, path object.Path, except string) string {
	var editor entry
	for _, e := range entriesOf(live) {
		if e.Name != except && e.time >= editor.time && claims(e.fields(), map[string]any(live), nil, path) {
			editor = e
		}
	}
	return editor.Name
}

// UpdatedBy reports whether one of some managers owns fields of an object through a write that was no server-side apply.
func UpdatedBy(o object.Object, managers ...string) bool {
	return len(WithoutUpdatesBy(o, managers...)) < len(o.List("metadata", "managedFields"))
}

// WithoutUpdatesBy returns an object's managedFields without what some managers wrote other than by server-side apply.
func WithoutUpdatesBy(o object.Object, managers ...string) []any {
	return slices.DeleteFunc(slices.Clone(o.List("metadata", "managedFields")), func(item any) bool {
		fields, _ := item.(map[string]any)
		e := object.Object(fields)
		return slices.Contains(managers, e.String("manager")) && e["operation"] == "Update" && e["subresource"] == nil
	})
}
