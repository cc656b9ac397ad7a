package rbac

import (
	"cmp"
	"fmt"
	"slices"
)

// Write is one change of a role or a binding. Before or After is nil where there is no object.
type Write struct {
	ID            Ref
	Before, After *RoleOrBinding
	// BeforeUnknown says that only a listing tells what the object was, as for one that goes with its owner.
	BeforeUnknown bool
	// Hidden says that the user does not want the object shown.
	Hidden bool
}

// Effect says in which direction rights change.
type Effect string

// The effects.
const (
	Gains Effect = "gains"
	// GainsForATime is for what a run grants and takes back, as the role of a Helm hook.
	GainsForATime Effect = "gains for a time"
	Loses         Effect = "loses"
)

// Change is the rights that some subjects gain or lose, in one namespace or in the whole cluster.
type Change struct {
	// Subjects are users, groups and service accounts. They are roles where no binding is known to refer to those.
	Subjects  []Ref   `json:"subjects"`
	Effect    Effect  `json:"effect"`
	Namespace string  `json:"namespace,omitempty"`
	Rights    []Right `json:"rights"`
	// Keeps is the part of a loss that stays, such as the objects that a rule now names.
	Keeps []Right `json:"keeps,omitempty"`
	// Roles are those through which the subjects have the rights.
	Roles []Ref `json:"roles,omitempty"`
	// UnreadRoles are roles that the subjects gain or lose and that could not be read. MissingRoles are those that do not exist.
	UnreadRoles  []Ref `json:"unreadRoles,omitempty"`
	MissingRoles []Ref `json:"missingRoles,omitempty"`
	// HoldersUnknown says that the subjects are roles whose bindings could not be listed.
	HoldersUnknown bool `json:"holdersUnknown,omitempty"`
	// MayAggregate says that they are ClusterRoles with a new label, by which one that could not be listed may select them.
	MayAggregate bool `json:"mayAggregate,omitempty"`
	// Hidden says that it follows from a hidden write.
	Hidden bool `json:"hidden,omitempty"`

	// Causes are the written roles and bindings that it follows from, the most direct one first.
	Causes []Ref `json:"-"`
}

// SubjectsAreRoles reports whether the subjects are roles.
func (c Change) SubjectsAreRoles() bool { return c.Subjects[0].isRole() }

// IsSensitive is also true where the rights are not known.
func (c Change) IsSensitive() bool { return c.risk() >= wildcard }

func (c Change) risk() (highest risk) {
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

// CompareByRisk orders changes as a reviewer needs them: gains before losses, and the highest risk first.
func CompareByRisk(a, b Change) int {
	last := func(is bool) int { return map[bool]int{true: 1}[is] }
	return cmp.Or(
		last(a.Effect == Loses)-last(b.Effect == Loses), cmp.Compare(b.risk(), a.risk()),
		last(a.SubjectsAreRoles())-last(b.SubjectsAreRoles()),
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

// Changes returns what some writes to one cluster, in their order, do to its subjects' rights. The listings may be from
// any time of the run, since the first write to an object says what that was before.
func Changes(listings []ListResult, writes []Write) (changes []Change) {
	if len(writes) == 0 {
		return nil
	}
	c := newComparison(listings, writes)
	alike := map[string]int{}
	for _, subject := range c.affected() {
		for _, change := range c.changesOf(subject) {
			key := change.apartFromSubjects()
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

// apartFromSubjects is equal for changes that can be given as one.
func (c Change) apartFromSubjects() string {
	ofRoles := c.SubjectsAreRoles()
	c.Subjects, c.Causes = nil, nil
	return fmt.Sprintf("%v %#v", ofRoles, c)
}
