package rbac

import (
	"cmp"
	"slices"
	"strings"
)

// PermissionGroup is a group of RBAC permissions as a report shows it: some verbs on some resources or non-resource URLs.
type PermissionGroup struct {
	Verbs []string `json:"verbs"`
	// Resources are formatted as in kubectl describe: "pods/exec", "deployments.apps/scale", "*.*".
	Resources []string `json:"resources,omitempty"`
	Names     []string `json:"resourceNames,omitempty"`
	URLs      []string `json:"nonResourceURLs,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	// Sensitive is true for wildcards, for access to Secrets, and for verbs and subresources that let a subject gain
	// more permissions.
	Sensitive bool `json:"sensitive"`

	risk risk
}

// risk ranks permissions by how dangerous they are. A higher value is more dangerous.
type risk int

const (
	ordinary risk = iota
	writesBuiltIn
	wildcard // This level and all higher ones count as sensitive.
	actsAsAPod
	readsSecrets
	escalates
	everything
)

func riskOf(p permission) risk {
	isCore := p.url == "" && (p.group == "" || p.group == "*")
	_, isBuiltIn := p.builtIn()
	hasSuchVerbs := isCore && slices.Contains([]string{"users", "groups", "serviceaccounts", "*"}, p.resource) ||
		(p.group == APIGroup || p.group == "*") && slices.Contains([]string{"roles", "clusterroles", "*"}, p.resource)
	switch {
	case p.verb == "*" && p.group == "*" && p.resource == "*":
		return everything
	case slices.Contains([]string{"escalate", "bind", "impersonate"}, p.verb), p.verb == "*" && hasSuchVerbs:
		return escalates
	case isCore && (p.resource == "secrets" || p.resource == "*"):
		return readsSecrets
	case isCore && slices.Contains([]string{"pods/exec", "pods/attach", "serviceaccounts/token", "nodes/proxy"}, p.resource):
		return actsAsAPod
	case p.verb == "*" || p.group == "*" || strings.HasPrefix(p.resource, "*") || p.url == "*":
		return wildcard
	case isBuiltIn && !slices.Contains([]string{"get", "list", "watch"}, p.verb):
		return writesBuiltIn
	}
	return ordinary
}

func (r PermissionGroup) String() string {
	text := strings.Join(r.Verbs, ", ") + " on " + strings.Join(r.Resources, ", ")
	if len(r.URLs) > 0 {
		text += "the URL " + strings.Join(r.URLs, ", ")
	}
	if len(r.Names) > 0 {
		text += " named " + strings.Join(r.Names, ", ")
	}
	return text
}

func (p permission) target() string {
	resource, subresource, hasOne := strings.Cut(p.resource, "/")
	if p.group != "" {
		resource += "." + p.group
	}
	if hasOne {
		resource += "/" + subresource
	}
	return cmp.Or(p.url, resource)
}

// rights groups single permissions into a short list for a report, by merging first their names, then their verbs, then
// their resources.
func (set permissions) rights() []PermissionGroup {
	rights := []PermissionGroup{}
	const separator = "\x00"
	type key struct {
		namespace, target, verbs, names string
		isURL                           bool
		risk                            risk
	}
	join := func(items []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), separator)
	}
	names, verbs, targets, risks := map[key][]string{}, map[key][]string{}, map[key][]string{}, map[key]risk{}
	for p := range set {
		k := key{namespace: p.namespace, target: p.target(), verbs: p.verb, isURL: p.url != "", risk: riskOf(p)}
		names[k] = append(names[k], p.name)
	}
	for k, all := range names {
		joined := key{namespace: k.namespace, target: k.target, names: join(all), isURL: k.isURL}
		verbs[joined] = append(verbs[joined], k.verbs)
		risks[joined] = max(risks[joined], k.risk)
	}
	for k, all := range verbs {
		joined := key{namespace: k.namespace, verbs: join(all), names: k.names, isURL: k.isURL, risk: risks[k]}
		targets[joined] = append(targets[joined], k.target)
	}
	for k := range targets {
		right := PermissionGroup{Verbs: strings.Split(k.verbs, separator), Namespace: k.namespace, Sensitive: k.risk >= wildcard,
			risk: k.risk}
		if slices.Sort(targets[k]); k.isURL {
			right.URLs = targets[k]
		} else {
			right.Resources = targets[k]
		}
		if k.names != "" {
			right.Names = strings.Split(k.names, separator)
		}
		rights = append(rights, right)
	}
	slices.SortFunc(rights, func(a, b PermissionGroup) int {
		return cmp.Or(cmp.Compare(b.risk, a.risk), len(b.Verbs)-len(a.Verbs),
			cmp.Compare(a.String(), b.String()), cmp.Compare(a.Namespace, b.Namespace))
	})
	return rights
}
