package revert

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

var managedFields = object.Path{"metadata", "managedFields"}

// withManagersReverted returns an object whose fields have the managers that they had before an update.
func withManagersReverted(o object.Object, e history.Entry) object.Object {
	written := e.After.List(managedFields...)
	if e.Outcome == journal.InDoubt { // The server's answer is unknown, so whatever has changed since counts as the update's.
		written = o.List(managedFields...)
	}
	reverted := (&fieldReversal{}).revert(managedFields, e.Before.List(managedFields...), written, o.List(managedFields...))
	o = maps.Clone(o)
	o["metadata"] = maps.Clone(o.Map("metadata"))
	o.Set(reverted, managedFields...)
	return o
}

// ManagersToRestore returns the managedFields to give an object that an undo has just written, or nil if its own will do.
//
// The server makes the undo the manager of each field that it changes. The playbook's next server-side apply of such a field
// would then fail with a conflict, and the fields of controllers would be taken for a person's.
func ManagersToRestore(target, written object.Object) []any {
	wanted, current := managersOfContent(target), managersOfContent(written)
	applies := slices.ContainsFunc(slices.Concat(wanted, current),
		func(manager object.Object) bool { return manager["operation"] == "Apply" })
	isRecreated := target.UID() != written.UID()
	if !applies && (!isRecreated || len(wanted) < 2) || slices.Equal(withoutTimes(wanted), withoutTimes(current)) {
		return nil
	}
	var restored []any
	for _, manager := range slices.Concat(wanted, slices.DeleteFunc(written.MapsAt(managedFields...), managesContent)) {
		restored = append(restored, map[string]any(manager))
	}
	if restored == nil {
		return []any{map[string]any{}} // The server ignores an empty list, and takes one empty entry to mean none.
	}
	return restored
}

func managesContent(manager object.Object) bool { return manager["subresource"] != "status" }

func managersOfContent(o object.Object) []object.Object {
	return slices.DeleteFunc(o.MapsAt(managedFields...), func(manager object.Object) bool {
		return !managesContent(manager) || len(manager.Map("fieldsV1")) == 0
	})
}

func withoutTimes(managers []object.Object) (sorted []string) {
	for _, manager := range managers {
		manager = maps.Clone(manager)
		delete(manager, "time")
		sorted = append(sorted, string(object.CanonicalJSON(manager)))
	}
	slices.Sort(sorted)
	return sorted
}

// FieldManager returns the name under which to write a target, or "" for Hawser's own. It is that of the tool that wrote the
// object, so that the tool goes on treating the fields as its own.
func (o Object) FieldManager(target object.Object) string {
	last := o.Entries[len(o.Entries)-1]
	if managers := managersOfContent(target); last.IsDeletion && len(managers) == 1 && managers[0]["operation"] == "Update" {
		return managers[0].String("manager")
	}
	if last.IsApply {
		return ""
	}
	return last.FieldManager
}
