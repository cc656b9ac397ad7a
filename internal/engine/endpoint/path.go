package endpoint

import (
	"slices"
	"strings"
)

// APIPath holds the parts of a Kubernetes API path, such as /apis/apps/v1/namespaces/shop/deployments/web/scale.
type APIPath struct {
	APIVersion, Namespace, Plural, Name, Subresource string
}

// ParseAPIPath splits a Kubernetes API path. ok is false for a path that names neither an object nor a list, such as
// /version.
func ParseAPIPath(path string) (p APIPath, ok bool) {
	steps := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case steps[0] == "api" && len(steps) > 2:
		p.APIVersion = steps[1]
		steps = steps[2:]
	case steps[0] == "apis" && len(steps) > 3:
		p.APIVersion = steps[1] + "/" + steps[2]
		steps = steps[3:]
	default:
		return p, false
	}
	ofNamespace := p.APIVersion == "v1" && len(steps) == 3 && slices.Contains([]string{"status", "finalize"}, steps[2])
	if steps[0] == "namespaces" && len(steps) > 2 && !ofNamespace {
		p.Namespace = steps[1]
		steps = steps[2:]
	}
	p.Plural = steps[0]
	if len(steps) > 1 {
		p.Name = steps[1]
		p.Subresource = strings.Join(steps[2:], "/")
	}
	return p, true
}
