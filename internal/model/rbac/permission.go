package rbac

import (
	"path"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// permission is one verb on one resource or URL.
type permission struct {
	namespace string // "" means cluster-wide
	verb      string

	group, resource string
	name            string // "" means every object of the resource
	url             string
}

type permissions map[permission]bool

// permissionsOf expands a role's rules into single permissions, for a binding in a namespace ("" for cluster-wide).
func permissionsOf(rules []PolicyRule, namespace string) (found []permission) {
	for _, rule := range rules {
		for _, target := range targetsOf(rule, namespace) {
			for _, target.verb = range rule.Verbs {
				if target.url != "" {
					found = append(found, target)
				} else {
					found = append(found, withNames(target, rule.Names)...)
				}
			}
		}
	}
	return found
}

// targetsOf returns a permission without a verb for each URL and resource of a rule. Non-resource URLs count only for a
// ClusterRoleBinding.
func targetsOf(rule PolicyRule, namespace string) (targets []permission) {
	for _, url := range rule.URLs {
		if namespace == "" {
			targets = append(targets, permission{url: url})
		}
	}
	for _, group := range rule.Groups {
		for _, resource := range rule.Resources {
			if target := (permission{namespace: namespace, group: group, resource: resource}); target.hasEffect() {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

func (p permission) builtIn() (object.Resource, bool) {
	plural, _, _ := strings.Cut(p.resource, "/")
	return object.BuiltinResourceByPlural(path.Join(p.group, "v1"), plural)
}

// hasEffect reports whether the authorizer can ever use a permission. A RoleBinding cannot grant access to a
// cluster-scoped resource such as nodes, except to its own Namespace object and to binding a ClusterRole in that
// namespace.
func (p permission) hasEffect() bool {
	if p.namespace == "" {
		return true
	}
	resource, isBuiltIn := p.builtIn()
	return !isBuiltIn || resource.Namespaced || resource.Kind == object.Namespace || resource.Kind == ClusterRole
}

// withNames limits a permission to a rule's resourceNames. An empty name, which a chart renders from an unset value,
// matches requests that name no object, so it allows create, list, watch and deletecollection.
func withNames(all permission, names []string) (found []permission) {
	if len(names) == 0 {
		return []permission{all}
	}
	for _, name := range names {
		p := all
		if p.name = name; name != "" {
			found = append(found, p)
			continue
		}
		for _, p.verb = range []string{"create", "deletecollection", "list", "watch"} {
			if all.verb == p.verb || all.verb == "*" {
				found = append(found, p)
			}
		}
	}
	return found
}

// allow reports whether the set contains p, or a wider permission that includes p.
func (set permissions) allow(p permission) bool { return set[p] || set.allowMoreThan(p) }

// allowMoreThan reports whether the set has a wider permission that includes p. As in the API server's authorizer, "*"
// matches any verb, group or resource, "*/scale" matches that subresource of any resource, and a URL that ends in "*"
// matches by prefix.
func (set permissions) allowMoreThan(p permission) bool {
	has := func(wider permission) bool {
		for _, wider.verb = range [2]string{p.verb, "*"} {
			if wider != p && set[wider] {
				return true
			}
		}
		return false
	}
	if p.url != "" {
		for end := range len(p.url) + 1 {
			if has(permission{url: p.url[:end] + "*"}) {
				return true
			}
		}
		return has(p)
	}
	resources := []string{p.resource, "*"}
	if _, subresource, hasOne := strings.Cut(p.resource, "/"); hasOne {
		resources = append(resources, "*/"+subresource)
	}
	for _, namespace := range [2]string{p.namespace, ""} {
		for _, group := range [2]string{p.group, "*"} {
			for _, resource := range resources {
				wider := permission{namespace: namespace, group: group, resource: resource}
				named := wider
				if named.name = p.name; has(wider) || has(named) {
					return true
				}
			}
		}
	}
	return false
}

// widestMatching returns the permissions for which passes is true, omitting any that a wider permission in the result
// already includes.
func (set permissions) widestMatching(passes func(permission) bool) permissions {
	temporary, widest := permissions{}, permissions{}
	for p := range set {
		if passes(p) {
			temporary[p] = true
		}
	}
	for p := range temporary {
		if !temporary.allowMoreThan(p) {
			widest[p] = true
		}
	}
	return widest
}
