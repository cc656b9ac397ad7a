package rbac

import "slices"

// Listing is the answer to one read of the cluster's roles or bindings.
type Listing struct {
	// Scope is what was read. Without a name it is all of a kind, and without a namespace that is in the whole cluster.
	Scope   Name     `json:"scope"`
	Objects []Object `json:"objects,omitempty"`
}

// ScopesAround returns what must be listed to tell whose rights change with a role or a binding. A subject
// gains nothing that it has through another binding, and a ClusterRole can be bound in any namespace.
func ScopesAround(changed Name) []Name {
	return []Name{
		{Kind: ClusterRole}, {Kind: ClusterRoleBinding},
		{Kind: Role, Namespace: changed.Namespace}, {Kind: RoleBinding, Namespace: changed.Namespace},
	}
}

// Enclosing returns a scope, and each wider one that holds it.
func Enclosing(scope Name) []Name {
	return slices.Compact([]Name{scope, {Kind: scope.Kind, Namespace: scope.Namespace}, {Kind: scope.Kind}})
}

// listedScopes are the scopes that have been read.
type listedScopes map[Name]bool

func (l listedScopes) has(scope Name) bool {
	return slices.ContainsFunc(Enclosing(scope), func(wider Name) bool { return l[wider] })
}

// hasHoldersOf reports whether all that could refer to a role has been read.
func (l listedScopes) hasHoldersOf(role Name) bool {
	return l.has(Name{Kind: RoleBinding, Namespace: role.Namespace}) &&
		(role.Kind == Role || l.has(Name{Kind: ClusterRoleBinding}) && l.has(Name{Kind: ClusterRole}))
}
