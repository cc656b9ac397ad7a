package rbac

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// policy is a cluster's roles and bindings at one time. If it covers a period of the run, an object can have several
// states.
type policy struct {
	objects map[Ref][]*RoleOrBinding
	listed  listedScopes

	clusterRoles []*RoleOrBinding
	bindingsOf   map[Ref][]*RoleOrBinding // the bindings of each subject
	isBound      map[Ref]bool             // the roles that are bound to at least one subject
	parts        map[Ref][]Ref            // the cached results of partsOf
}

func newPolicy(objects map[Ref][]*RoleOrBinding, listed listedScopes) *policy {
	p := &policy{objects: objects, listed: listed, bindingsOf: map[Ref][]*RoleOrBinding{}, isBound: map[Ref]bool{}, parts: map[Ref][]Ref{}}
	for _, states := range objects {
		for _, o := range states {
			if o.ID.Kind == ClusterRole {
				p.clusterRoles = append(p.clusterRoles, o)
			}
			for _, subject := range o.Subjects {
				p.bindingsOf[subject] = append(p.bindingsOf[subject], o)
				p.isBound[o.RoleRef] = true
			}
		}
	}
	return p
}

// partsOf returns a role followed by all the ClusterRoles that are aggregated into it, directly or indirectly.
func (p *policy) partsOf(role Ref) []Ref {
	if p.parts[role] != nil {
		return p.parts[role]
	}
	parts := []Ref{role}
	for i := 0; i < len(parts); i++ {
		for _, state := range p.objects[parts[i]] {
			for _, selected := range p.selectedBy(state.Aggregation) {
				if !slices.Contains(parts, selected) {
					parts = append(parts, selected)
				}
			}
		}
	}
	p.parts[role] = parts
	return parts
}

func (p *policy) selectedBy(aggregation *AggregationRule) (selected []Ref) {
	if aggregation == nil {
		return nil
	}
	for _, written := range aggregation.Selectors {
		selector, err := metav1.LabelSelectorAsSelector(&written)
		for _, role := range p.clusterRoles {
			if err == nil && selector.Matches(labels.Set(role.Labels)) {
				selected = append(selected, role.ID)
			}
		}
	}
	return selected
}

// ownRules returns the rules written in a role. It ignores those of an aggregated ClusterRole, which the controller
// manager overwrites some time after each write, unless the ClusterRoles could not be listed.
func (p *policy) ownRules(role Ref) (rules []PolicyRule) {
	for _, state := range p.objects[role] {
		if state.Aggregation == nil || !p.listed.has(Ref{Kind: ClusterRole}) {
			rules = append(rules, state.Rules...)
		}
	}
	return rules
}

// grant is the permissions that a subject gets from one binding, through its role or one ClusterRole aggregated into
// that role.
type grant struct {
	binding, role, part Ref
	roleExists          bool
	permissions         []permission
}

func (g grant) objects() []Ref { return []Ref{g.binding, g.role, g.part} }

// grantsTo returns everything that is granted to a subject. If the subject is a role, it returns that role's own
// permissions.
func (p *policy) grantsTo(subject Ref) (grants []grant) {
	bindings := p.bindingsOf[subject]
	if subject.isRole() {
		bindings = []*RoleOrBinding{{ID: subject, RoleRef: subject}}
	}
	for _, binding := range bindings {
		for _, part := range p.partsOf(binding.RoleRef) {
			grants = append(grants, grant{
				binding: binding.ID, role: binding.RoleRef, part: part, roleExists: len(p.objects[binding.RoleRef]) > 0,
				permissions: permissionsOf(p.ownRules(part), binding.ID.Namespace),
			})
		}
	}
	return grants
}

func permissionsIn(grants []grant) permissions {
	all := permissions{}
	for _, g := range grants {
		for _, p := range g.permissions {
			all[p] = true
		}
	}
	return all
}
