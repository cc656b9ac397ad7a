package journal

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
)

// RBACScopesToList returns the sets of roles and bindings that must be listed to work out whose permissions a write
// changes. It is empty for most writes.
func (e Entry) RBACScopesToList() (scopes []rbac.Ref) {
	if !e.IsBookkeeping && rbac.RightsMayDiffer(e.Ref, e.Before, e.Request.Object) {
		scopes = rbac.ScopesToList(rbac.RefOf(e.Ref))
	}
	for _, lost := range deletedRBACObjects(e.Before, e.Cascade) {
		scopes = append(scopes, rbac.ScopesToList(lost)...)
	}
	return scopes
}

// deletedRBACObjects returns the roles and bindings that a cascade deletes. It skips those inside a deleted namespace,
// because nothing is left for their permissions to apply to.
func deletedRBACObjects(owner object.Object, cascade *mutation.CascadedDeletions) (names []rbac.Ref) {
	if cascade == nil {
		return nil
	}
	for _, dependant := range cascade.Deleted {
		if rbac.IsRoleOrBinding(dependant.Ref) && !owner.IsNamespaceOrCRDOf(dependant.Ref) {
			names = append(names, rbac.RefOf(dependant.Ref))
		}
	}
	return names
}

// RBACWrites returns the roles and bindings that a change creates, updates or deletes, including by cascading deletion.
func RBACWrites(c mutation.Change) (writes []rbac.RoleOrBindingChange) {
	if rbac.IsRoleOrBinding(c.Ref) {
		w := rbac.RoleOrBindingChange{ID: rbac.RefOf(c.Ref), Before: rbac.FromObject(c.Ref, c.Before),
			After: rbac.FromObject(c.Ref, c.After)}
		w.BeforeUnknown = c.HookEvents != "" // A Helm hook's Before is its previous manifest, which may differ from the live object.
		if writes = []rbac.RoleOrBindingChange{w}; c.HookEvents != "" && c.After.HasHookSucceededPolicy() {
			writes = append(writes, rbac.RoleOrBindingChange{ID: w.ID, Before: w.After})
		}
	}
	for _, lost := range deletedRBACObjects(c.Before, c.Cascade) {
		writes = append(writes, rbac.RoleOrBindingChange{ID: lost, BeforeUnknown: true})
	}
	return writes
}
