package rbac

import "slices"

// ListResult is the answer to one read of the cluster's roles or bindings.
type ListResult struct {
	// Scope is what was read. Without a name it is all of a kind, and without a namespace that is in the whole cluster.
	Scope   Ref             `json:"scope"`
	Objects []RoleOrBinding `json:"objects,omitempty"`
}

// ScopesToList returns what must be listed to tell whose rights change with a role or a binding. A subject
// gains nothing that it has through another binding, and a ClusterRole can be bound in any namespace.
func ScopesToList(changed Ref) []Ref {
	return []Ref{
		{Kind: ClusterRole}, {Kind: ClusterRoleBinding},
		{Kind: Role, Namespace: changed.Namespace}, {Kind: RoleBinding, Namespace: changed.Namespace},
	}
}

// EnclosingScopes returns a scope, and each wider one that holds it.
func EnclosingScopes(scope Ref) []Ref {
	return slices.Compact([]Ref{scope, {Kind: scope.Kind, Namespace: scope.Namespace}, {Kind: scope.Kind}})
}

// listedScopes are the scopes that have been read.
type listedScopes map[Ref]bool

func (l listedScopes) has(scope Ref) bool {
	return slices.ContainsFunc(EnclosingScopes(scope), func(wider Ref) bool { return l[wider] })
}

// hasHoldersOf reports whether all that could refer to a role has been read.
func (l listedScopes) hasHoldersOf(role Ref) bool {
	return l.has(Ref{Kind: RoleBinding, Namespace: role.Namespace}) &&
		(role.Kind == Role || l.has(Ref{Kind: ClusterRoleBinding}) && l.has(Ref{Kind: ClusterRole}))
}
