package rbac

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// comparison has one cluster's roles and bindings before and after a run.
type comparison struct {
	before, after *policy
	// during has the before and after policies plus the temporary objects that the run writes and later replaces or
	// deletes. It is nil if there are no such objects.
	during          []*policy
	written, hidden map[Ref]bool
}

func newComparison(listings []ListResult, writes []RoleOrBindingChange) comparison {
	before, listed, written, hidden := map[Ref][]*RoleOrBinding{}, listedScopes{}, map[Ref]bool{}, map[Ref]bool{}
	for _, listing := range slices.Backward(listings) {
		listed[listing.Scope] = true
		for i, o := range listing.Objects {
			before[o.ID] = []*RoleOrBinding{&listing.Objects[i]}
		}
	}
	for _, w := range writes {
		if !written[w.ID] && !w.BeforeUnknown {
			before[w.ID], listed[w.ID] = statesOf(w.Before), true
		}
		written[w.ID], hidden[w.ID] = true, hidden[w.ID] || w.IsContentHidden
	}
	latest, temporary := map[Ref][]*RoleOrBinding{}, map[Ref][]*RoleOrBinding{}
	for _, w := range writes {
		earlier := latest[w.ID]
		if latest[w.ID] = statesOf(w.After); earlier == nil {
			continue
		}
		// In plain check mode each task starts from the live object, so a later write may not replace an earlier one.
		// Both are then kept.
		if w.BeforeUnknown || w.After == nil || reflect.DeepEqual(earlier[len(earlier)-1], w.Before) {
			temporary[w.ID] = append(temporary[w.ID], earlier...)
		} else {
			latest[w.ID] = append(earlier, w.After)
		}
	}
	after := maps.Clone(before)
	maps.Copy(after, latest)
	c := comparison{before: newPolicy(before, listed), after: newPolicy(after, listed), written: written, hidden: hidden}
	if len(temporary) > 0 {
		c.during = []*policy{c.before.with(temporary), c.after.with(temporary)}
	}
	return c
}

func statesOf(o *RoleOrBinding) []*RoleOrBinding {
	if o == nil {
		return nil
	}
	return []*RoleOrBinding{o}
}

func (p *policy) with(more map[Ref][]*RoleOrBinding) *policy {
	objects := maps.Clone(p.objects)
	for name, states := range more {
		objects[name] = slices.Concat(objects[name], states)
	}
	return newPolicy(objects, p.listed)
}

// affected returns the subjects of the changed bindings and roles, and the changed roles that have no known subjects.
func (c comparison) affected() (subjects []Ref) {
	isWritten := func(name Ref) bool { return c.written[name] }
	for _, p := range append([]*policy{c.before, c.after}, c.during...) {
		for name, states := range p.objects {
			if name.isRole() && slices.ContainsFunc(p.partsOf(name), isWritten) && c.isReportedAsSubject(name) {
				subjects = append(subjects, name)
			}
			for _, o := range states {
				if len(o.Subjects) > 0 && (c.written[name] || slices.ContainsFunc(p.partsOf(o.RoleRef), isWritten)) {
					subjects = append(subjects, o.Subjects...)
				}
			}
		}
	}
	return sorted(subjects)
}

// isReportedAsSubject reports whether a changed role must be listed itself, because its bindings could not be listed or
// it has none yet. An unbound ClusterRole that is aggregated into another is reported through that other role.
func (c comparison) isReportedAsSubject(role Ref) bool {
	states := c.after.objects[role]
	switch {
	case !c.after.listed.hasAllReferrersOf(role):
		return true
	case len(states) == 0 || c.after.isBound[role]:
		return false
	}
	return states[0].Aggregation != nil || !slices.ContainsFunc(c.after.clusterRoles, func(other *RoleOrBinding) bool {
		return other.ID != role && slices.Contains(c.after.partsOf(other.ID), role)
	})
}

func (c comparison) changesOf(subject Ref) []PermissionChange {
	had, has := c.before.grantsTo(subject), c.after.grantsTo(subject)
	changes := c.difference(Loses, had, has)
	mayAggregate := c.mayAggregate(subject)
	if mayAggregate {
		changes = append(changes, c.difference(Gains, has, nil)...)
	} else {
		changes = slices.Concat(changes, c.difference(Gains, has, had), c.temporaryGains(subject, had, has))
	}
	for i := range changes {
		changes[i].Subjects, changes[i].MayAggregate = []Ref{subject}, mayAggregate && changes[i].Effect == Gains
		if subject.isRole() {
			changes[i].Roles, changes[i].BindingsUnknown = nil, !c.after.listed.hasAllReferrersOf(subject)
		}
	}
	return changes
}

func (c comparison) temporaryGains(subject Ref, had, has []grant) []PermissionChange {
	var temporary []grant
	for _, p := range c.during {
		temporary = append(temporary, p.grantsTo(subject)...)
	}
	if temporary == nil {
		return nil
	}
	return c.difference(GainsTemporarily, temporary, slices.Concat(had, has))
}

// difference returns, for each namespace, the permissions that grants allow and others do not. Permissions from hidden
// writes are returned as separate changes.
func (c comparison) difference(effect GainOrLoss, grants, others []grant) (changes []PermissionChange) {
	type key struct {
		namespace string
		isHidden  bool
	}
	allowed := permissionsIn(others)
	surplus := permissionsIn(grants).widestMatching(func(p permission) bool { return !allowed.allow(p) })
	groups := map[key][]grant{}
	for _, g := range grants {
		isUnread, isMissing := c.isUnknown(g, others)
		if isUnread || isMissing && effect != Loses || slices.ContainsFunc(g.permissions, func(p permission) bool { return surplus[p] }) {
			k := key{g.binding.Namespace, c.isHidden(g)}
			groups[k] = append(groups[k], g)
		}
	}
	for k, group := range groups {
		change := PermissionChange{Effect: effect, Namespace: k.namespace, Hidden: k.isHidden}
		for _, g := range group {
			roles := &change.Roles
			if isUnread, isMissing := c.isUnknown(g, others); isUnread {
				roles = &change.UnreadRoles
			} else if isMissing {
				roles = &change.MissingRoles
			}
			*roles = sorted(append(*roles, g.role))
			causes := slices.DeleteFunc(g.objects(), func(name Ref) bool { return !c.written[name] })
			change.Causes = sorted(append(change.Causes, causes...))
		}
		slices.SortStableFunc(change.Causes, func(a, b Ref) int { return c.indirectness(a) - c.indirectness(b) })
		own := permissionsIn(group).widestMatching(func(p permission) bool { return surplus[p] })
		if change.Rights = own.rights(); effect == Loses && !slices.ContainsFunc(others, c.isHidden) {
			change.Retained = allowed.widestMatching(own.allow).rights()
		}
		changes = append(changes, change)
	}
	return changes
}

// indirectness ranks the causes of a change: a changed binding first, then a changed role, then an object whose labels
// alone changed.
func (c comparison) indirectness(cause Ref) int {
	before, after := c.before.objects[cause], c.after.objects[cause]
	switch {
	case len(before) > 0 && len(after) > 0 && reflect.DeepEqual(before[0].withoutLabels(), after[0].withoutLabels()):
		return 2
	case cause.isRole():
		return 1
	}
	return 0
}

func (c comparison) isHidden(g grant) bool {
	return slices.ContainsFunc(g.objects(), func(name Ref) bool { return c.hidden[name] })
}

// mayAggregate reports whether a ClusterRole gains a label while the ClusterRoles that might aggregate it by that label
// could not be listed.
func (c comparison) mayAggregate(role Ref) bool {
	before, after := c.before.objects[role], c.after.objects[role]
	if len(before) == 0 || len(after) == 0 || c.after.listed.has(Ref{Kind: ClusterRole}) {
		return false
	}
	return !labels.SelectorFromValidatedSet(after[len(after)-1].Labels).Matches(labels.Set(before[0].Labels))
}

// isUnknown reports whether the role of a grant that is not in others could not be read, or does not exist.
func (c comparison) isUnknown(g grant, others []grant) (isUnread, isMissing bool) {
	isSame := func(other grant) bool {
		return other.role == g.role && (other.binding.Namespace == "" || other.binding.Namespace == g.binding.Namespace)
	}
	if g.roleExists || slices.ContainsFunc(others, isSame) {
		return false, false
	}
	isListed := c.after.listed.has(g.role)
	return !isListed, isListed
}
