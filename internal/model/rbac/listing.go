package rbac

import "slices"

// ListResult is the result of one request that lists or gets roles or bindings.
type ListResult struct {
	// Scope says what was read. An empty name means all objects of the kind, and an empty namespace means all
	// namespaces.
	Scope   Ref             `json:"scope"`
	Objects []RoleOrBinding `json:"objects,omitempty"`
}

// ScopesToList returns what must be listed to work out whose permissions change with a role or a binding. Other
// bindings matter because a subject may already have a permission, and because a ClusterRole can be bound in any
// namespace.
func ScopesToList(changed Ref) []Ref {
	return []Ref{
		{Kind: ClusterRole}, {Kind: ClusterRoleBinding},
		{Kind: Role, Namespace: changed.Namespace}, {Kind: RoleBinding, Namespace: changed.Namespace},
	}
}

// EnclosingScopes returns a list scope followed by the wider scopes that include it: its whole namespace, and the whole
// cluster.
func EnclosingScopes(scope Ref) []Ref {
	return slices.Compact([]Ref{scope, {Kind: scope.Kind, Namespace: scope.Namespace}, {Kind: scope.Kind}})
}

// listedScopes is the set of scopes whose roles or bindings have been read.
type listedScopes map[Ref]bool

func (l listedScopes) has(scope Ref) bool {
	return slices.ContainsFunc(EnclosingScopes(scope), func(wider Ref) bool { return l[wider] })
}

// hasAllReferrersOf reports whether every binding and aggregating ClusterRole that could refer to a role has been read.
func (l listedScopes) hasAllReferrersOf(role Ref) bool {
	return l.has(Ref{Kind: RoleBinding, Namespace: role.Namespace}) &&
		(role.Kind == Role || l.has(Ref{Kind: ClusterRoleBinding}) && l.has(Ref{Kind: ClusterRole}))
}
