package rbac

import (
	"path"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// permission is one verb on one resource or URL.
type permission struct {
	namespace string // "" is the whole cluster
	verb      string

	group, resource string
	name            string // "" is every object of the resource
	url             string
}

type permissions map[permission]bool

// permissionsOf breaks up rules as they hold in a namespace.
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

// targetsOf returns a rule's URLs and resources, each as a permission that has no verb yet. A RoleBinding grants no URL.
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
	return object.BuiltinAt(path.Join(p.group, "v1"), plural)
}

// hasEffect is false of what a RoleBinding grants on a built-in resource that is in no namespace, such as nodes. The authorizer
// does ask it about the namespace itself, and about binding a ClusterRole there.
func (p permission) hasEffect() bool {
	if p.namespace == "" {
		return true
	}
	resource, isBuiltIn := p.builtIn()
	return !isBuiltIn || resource.Namespaced || resource.Kind == object.Namespace || resource.Kind == ClusterRole
}

// withNames narrows a permission to some objects. The empty name, which a chart renders from an unset value, matches the
// requests that name no object, so it allows to list them all.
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

// allow reports whether some permission of the set allows all that p does.
func (set permissions) allow(p permission) bool { return set[p] || set.allowMoreThan(p) }

// allowMoreThan follows the API server's authorizer: "*" stands for any verb, group or resource, "*/scale"
// for that subresource of any resource, and a URL that ends in "*" for all that begin with it.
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

// where returns the permissions that pass a test, without those that another of them implies.
func (set permissions) where(passes func(permission) bool) permissions {
	passing, widest := permissions{}, permissions{}
	for p := range set {
		if passes(p) {
			passing[p] = true
		}
	}
	for p := range passing {
		if !passing.allowMoreThan(p) {
			widest[p] = true
		}
	}
	return widest
}
