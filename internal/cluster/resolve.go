package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Resolve finds the API resource for a kind, which may also be given as a plural, singular or short name. For
// apiVersion "v1", the modules' default, it searches the core group and then every other group at v1, as
// kubernetes.core does. Any other apiVersion costs at most one request. An unknown kind is a [*NotServedError].
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (object.Resource, error) {
	if resource, ok := object.BuiltinResource(apiVersion, kind); ok {
		return resource, nil
	}
	resources, err := c.resourcesAt(ctx, apiVersion)
	if err != nil {
		return object.Resource{}, err
	}
	matches := object.ResourcesNamed(resources, kind)
	if len(matches) == 0 && apiVersion == "v1" {
		catalog, err := c.DiscoverAPIs(ctx)
		if err != nil {
			return object.Resource{}, err
		}
		atV1 := slices.DeleteFunc(slices.Clone(catalog.Resources), func(r object.Resource) bool { return !r.MatchesAPIVersion("v1") })
		if matches = object.ResourcesNamed(atV1, kind); len(matches) == 0 && len(catalog.Unavailable) > 0 {
			c.warn(fmt.Sprintf("%s was not looked for in these APIs, which are unavailable: %s",
				kind, strings.Join(catalog.Unavailable, ", ")))
		}
	}
	switch len(matches) {
	case 0:
		return object.Resource{}, &NotServedError{apiVersion, kind}
	case 1:
		return matches[0], nil
	}
	return object.Resource{}, fmt.Errorf("%s is ambiguous: it is served as %s; give the API version", kind, versionsOf(matches))
}

// ConfirmNotServed returns nil only if no object of the kind can exist: every API group that could contain the kind was
// discovered, and none serves it in any version. Deleting an object of such a kind is ok.
func (catalog *APICatalog) ConfirmNotServed(apiVersion, kind string) error {
	group := object.Resource{APIVersion: apiVersion}.Group()
	// If no group was named, or the group is "extensions", whose kinds have all moved, the kind may be in any group.
	related := func(r object.Resource) bool { return group == "" || group == "extensions" || r.Group() == group }
	notServed := &NotServedError{apiVersion, kind}
	others := slices.DeleteFunc(object.ResourcesNamed(catalog.Resources, kind), func(r object.Resource) bool { return !related(r) })
	if len(others) > 0 {
		return fmt.Errorf("%w; the cluster serves it as %s, so use that API version", notServed, versionsOf(others))
	}
	for _, broken := range catalog.Unavailable {
		if related(object.Resource{APIVersion: broken}) {
			return fmt.Errorf("%w; the API %s is unavailable, so whether the object exists is unknown", notServed, broken)
		}
	}
	return nil
}

func versionsOf(resources []object.Resource) string {
	versions := make([]string, len(resources))
	for i, resource := range resources {
		versions[i] = resource.APIVersion
	}
	return strings.Join(versions, ", ")
}
