package journal

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
)

// RBACScopes returns the roles and bindings that must be read to tell whose rights a write changes. Most writes have none.
func (e Entry) RBACScopes() (scopes []rbac.Ref) {
	if !e.Record && rbac.RightsMayDiffer(e.Ref, e.Before, e.Request.Object) {
		scopes = rbac.ScopesToList(rbac.RefOf(e.Ref))
	}
	for _, lost := range lostRBAC(e.Before, e.Cascade) {
		scopes = append(scopes, rbac.ScopesToList(lost)...)
	}
	return scopes
}

// lostRBAC leaves out the contents of a namespace, whose rights have nothing left to apply to.
func lostRBAC(owner object.Object, cascade *mutation.Cascade) (names []rbac.Ref) {
	if cascade == nil {
		return nil
	}
	for _, lost := range cascade.Lost {
		if rbac.IsRoleOrBinding(lost.Ref) && !owner.Holds(lost.Ref) {
			names = append(names, rbac.RefOf(lost.Ref))
		}
	}
	return names
}

// RBACWrites returns what a change does to roles and bindings.
func RBACWrites(c mutation.Change) (writes []rbac.Write) {
	if rbac.IsRoleOrBinding(c.Ref) {
		w := rbac.Write{ID: rbac.RefOf(c.Ref), Before: rbac.FromObject(c.Ref, c.Before), After: rbac.FromObject(c.Ref, c.After)}
		w.BeforeUnknown = c.Hook != "" // A hook is shown beside its earlier manifest, which the live object may differ from.
		if writes = []rbac.Write{w}; c.Hook != "" && c.After.HasHookSucceededPolicy() {
			writes = append(writes, rbac.Write{ID: w.ID, Before: w.After})
		}
	}
	for _, lost := range lostRBAC(c.Before, c.Cascade) {
		writes = append(writes, rbac.Write{ID: lost, BeforeUnknown: true})
	}
	return writes
}
