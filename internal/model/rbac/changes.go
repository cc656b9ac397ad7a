package rbac

import (
	"cmp"
	"fmt"
	"slices"
)

// RoleOrBindingChange is one change to a role or a binding. Before is nil for a creation, and After is nil for a deletion.
type RoleOrBindingChange struct {
	ID            Ref
	Before, After *RoleOrBinding
	// BeforeUnknown is true if the previous state must be taken from a list of the live objects, as for a role that is
	// deleted with its owner.
	BeforeUnknown bool
	// IsContentHidden is true if no_log or hidden_fields forbids showing the object's rules or subjects.
	IsContentHidden bool
}

// GainOrLoss says whether subjects gain or lose RBAC permissions.
type GainOrLoss string

// The values of these effects appear in reports.
const (
	Gains GainOrLoss = "gains"
	// GainsTemporarily is for permissions that a run grants and then revokes, such as those of a Helm hook's role.
	GainsTemporarily GainOrLoss = "gains for a time"
	Loses            GainOrLoss = "loses"
)

// PermissionChange lists the RBAC permissions that some subjects gain or lose, in one namespace or cluster-wide.
type PermissionChange struct {
	// Subjects are the affected users, groups and service accounts. If a changed role has no known binding, the role
	// itself is listed.
	Subjects  []Ref             `json:"subjects"`
	Effect    GainOrLoss        `json:"effect"`
	Namespace string            `json:"namespace,omitempty"`
	Rights    []PermissionGroup `json:"rights"`
	// Retained is the part of the lost permissions that the subjects still have, for example if a rule is now limited to
	// resourceNames.
	Retained []PermissionGroup `json:"keeps,omitempty"`
	// Roles are the roles that grant the permissions.
	Roles []Ref `json:"roles,omitempty"`
	// UnreadRoles are roles that the subjects gain or lose, but whose rules could not be read. MissingRoles are bound
	// roles that do not exist.
	UnreadRoles  []Ref `json:"unreadRoles,omitempty"`
	MissingRoles []Ref `json:"missingRoles,omitempty"`
	// BindingsUnknown is true if Subjects are roles, because the bindings that may refer to them could not be listed.
	BindingsUnknown bool `json:"holdersUnknown,omitempty"`
	// MayAggregate is true if Subjects are ClusterRoles that gain a label, and the ClusterRoles that may aggregate them
	// by that label could not be listed.
	MayAggregate bool `json:"mayAggregate,omitempty"`
	// Hidden is true if the change comes from a write whose content no_log or hidden_fields hides.
	Hidden bool `json:"hidden,omitempty"`

	// Causes are the changed roles and bindings that lead to this change of permissions, the most direct first.
	Causes []Ref `json:"-"`
}

// ListsUnboundRoles reports whether Subjects lists roles without known bindings, in place of users, groups and service
// accounts.
func (c PermissionChange) ListsUnboundRoles() bool { return c.Subjects[0].isRole() }

// IsSensitive reports whether the change involves wildcards, Secrets or a way to escalate privileges, or a role whose
// rules are unknown.
func (c PermissionChange) IsSensitive() bool { return c.risk() >= wildcard }

func (c PermissionChange) risk() (highest risk) {
	for _, right := range c.Rights {
		highest = max(highest, right.risk)
	}
	switch {
	case slices.Contains(c.UnreadRoles, Ref{Kind: ClusterRole, Name: "cluster-admin"}):
		return everything
	case len(c.UnreadRoles) > 0:
		return max(highest, wildcard)
	}
	return highest
}

// CompareByRisk is the sort order for showing changes to a reviewer: gains before losses, and the highest risk first.
func CompareByRisk(a, b PermissionChange) int {
	last := func(sortsLast bool) int {
		if sortsLast {
			return 1
		}
		return 0
	}
	return cmp.Or(
		last(a.Effect == Loses)-last(b.Effect == Loses), cmp.Compare(b.risk(), a.risk()),
		last(a.ListsUnboundRoles())-last(b.ListsUnboundRoles()),
		cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Namespace, b.Namespace), compareNames(a.Subjects[0], b.Subjects[0]),
		last(a.Hidden)-last(b.Hidden),
	)
}

func compareNames(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func sorted(names []Ref) []Ref {
	return slices.Compact(slices.SortedFunc(slices.Values(names), compareNames))
}

// PermissionChanges returns the permissions that subjects gain and lose through a sequence of writes to one cluster.
// The lists of live roles and bindings may have been read at any time in the run, because each object's first write
// gives its original state.
func PermissionChanges(listings []ListResult, writes []RoleOrBindingChange) (changes []PermissionChange) {
	if len(writes) == 0 {
		return nil
	}
	c := newComparison(listings, writes)
	alike := map[string]int{}
	for _, subject := range c.affected() {
		for _, change := range c.changesOf(subject) {
			key := change.mergeKey()
			if i, isKnown := alike[key]; isKnown {
				changes[i].Subjects = append(changes[i].Subjects, subject)
				changes[i].Causes = append(changes[i].Causes, change.Causes...)
				continue
			}
			alike[key] = len(changes)
			changes = append(changes, change)
		}
	}
	slices.SortStableFunc(changes, CompareByRisk)
	return changes
}

// mergeKey returns a key that is equal for changes which differ only in their subjects, so that they can be
// merged.
func (c PermissionChange) mergeKey() string {
	ofRoles := c.ListsUnboundRoles()
	c.Subjects, c.Causes = nil, nil
	return fmt.Sprintf("%v %#v", ofRoles, c)
}
