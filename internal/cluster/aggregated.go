package cluster

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// crdVerbs are the verbs that discovery lists for every custom resource, in kube-apiserver's order. Discovery sorts the
// verbs of other resources, so this order identifies a custom resource even for a user who may not read CRDs.
var crdVerbs = []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"}

// builtinGroups are the API groups under k8s.io that kube-apiserver serves itself. Other groups, such as metrics.k8s.io,
// are served by aggregated API servers.
var builtinGroups = []string{
	"admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization", "certificates", "coordination",
	"discovery", "events", "flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
}

var apiServices = object.Resource{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService", Plural: "apiservices"}

// IsAggregated reports whether a resource may be served by an aggregated API server instead of kube-apiserver. It
// matters because some aggregated servers ignore dryRun and really write. If the answer cannot be found out, it is
// true.
func (c *Client) IsAggregated(ctx context.Context, resource object.Resource) (bool, error) {
	if servedByKubernetes(resource) {
		return false, nil
	}
	if known, asked := c.aggregated.Load(resource.APIVersion); asked {
		return known == true, nil
	}
	served, err := c.resourcesAt(ctx, resource.APIVersion)
	if err != nil {
		return true, err
	}
	aggregated := !slices.ContainsFunc(served, servedByKubernetes)
	if aggregated {
		group, version, _ := strings.Cut(resource.APIVersion, "/")
		service, err := c.Get(ctx, apiServices, Query{Name: version + "." + group})
		if err != nil && !apierrors.IsForbidden(err) {
			return true, err
		}
		aggregated = service == nil || service.Map("spec", "service") != nil
	}
	c.aggregated.Store(resource.APIVersion, aggregated)
	return aggregated, nil
}

// servedByKubernetes reports whether a resource is built in or defined by a CRD. kube-apiserver serves both itself.
func servedByKubernetes(resource object.Resource) bool {
	return IsBuiltinGroup(resource.Group()) || slices.Equal(resource.Verbs, crdVerbs)
}

// IsBuiltinGroup reports whether an API group is one of kube-apiserver's own.
func IsBuiltinGroup(group string) bool {
	name, underK8s := strings.CutSuffix(group, ".k8s.io")
	return !strings.Contains(group, ".") || underK8s && slices.Contains(builtinGroups, name)
}
