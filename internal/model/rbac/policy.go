package rbac

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// policy is a cluster's roles and bindings at one time. An object has several states in a policy that spans a part of a run.
type policy struct {
	objects map[Ref][]*RoleOrBinding
	listed  listedScopes

	clusterRoles []*RoleOrBinding
	bindingsOf   map[Ref][]*RoleOrBinding // by subject
	isBound      map[Ref]bool             // by role
	parts        map[Ref][]Ref            // what partsOf has found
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

// partsOf returns a role, and the ClusterRoles that are aggregated into it at any depth.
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

// ownRules leaves out the rules of an aggregated ClusterRole, which the controller manager replaces with those of its
// parts some time after each write. They are all that is known of it if the ClusterRoles could not be listed.
func (p *policy) ownRules(role Ref) (rules []PolicyRule) {
	for _, state := range p.objects[role] {
		if state.Aggregation == nil || !p.listed.has(Ref{Kind: ClusterRole}) {
			rules = append(rules, state.Rules...)
		}
	}
	return rules
}

// grant is what a subject has from one part of the role of one binding.
type grant struct {
	binding, role, part Ref
	roleExists          bool
	permissions         []permission
}

func (g grant) objects() []Ref { return []Ref{g.binding, g.role, g.part} }

// grantsTo treats a role as a subject that is bound to itself.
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
