package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Resolve finds the resource that a kind, plural, singular or short name means. With apiVersion
// "v1", the modules' default, it tries the core group and then every group at v1. Otherwise it
// costs one request at most. A kind that is not served is a [*NotServedError].
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (Resource, error) {
	if resource, ok := Builtin(apiVersion, kind); ok {
		return resource, nil
	}
	resources, err := c.resourcesAt(ctx, apiVersion)
	if err != nil {
		return Resource{}, err
	}
	matches := Named(resources, kind)
	if len(matches) == 0 && apiVersion == "v1" {
		catalog, err := c.Catalog(ctx)
		if err != nil {
			return Resource{}, err
		}
		matches = Named(slices.DeleteFunc(slices.Clone(catalog.Resources), func(r Resource) bool { return !strings.HasSuffix(r.APIVersion, "/v1") }), kind)
	}
	switch len(matches) {
	case 0:
		return Resource{}, &NotServedError{apiVersion, kind}
	case 1:
		return matches[0], nil
	}
	return Resource{}, fmt.Errorf("%s is ambiguous: it is served as %s; give the API version", kind, versionsOf(matches))
}

// Named returns the resources that have a name: as their kind if any does, else as their plural,
// their singular or a short name.
func Named(resources []Resource, name string) []Resource {
	for _, matches := range []func(Resource) bool{
		func(r Resource) bool { return r.Kind == name },
		func(r Resource) bool { return r.Plural == name },
		func(r Resource) bool { return r.Singular == name || strings.ToLower(r.Kind) == name },
		func(r Resource) bool { return slices.Contains(r.ShortNames, name) },
	} {
		var found []Resource
		for _, resource := range resources {
			if matches(resource) {
				found = append(found, resource)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// ConfirmUnserved returns nil only if no object of a kind can exist: fresh discovery of every group
// that could hold the kind succeeded, and none serves it under any version.
func (c *Client) ConfirmUnserved(ctx context.Context, apiVersion, kind string) error {
	catalog, err := c.Catalog(ctx)
	if err != nil {
		return err
	}
	group := Resource{APIVersion: apiVersion}.Group()
	// No group was named, or one whose kinds have all moved to others.
	related := func(r Resource) bool { return group == "" || group == "extensions" || r.Group() == group }
	notServed := &NotServedError{apiVersion, kind}
	if others := slices.DeleteFunc(Named(catalog.Resources, kind), func(r Resource) bool { return !related(r) }); len(others) > 0 {
		return fmt.Errorf("%w; the cluster serves it as %s, so use that API version", notServed, versionsOf(others))
	}
	for _, broken := range catalog.Unavailable {
		if related(Resource{APIVersion: broken}) {
			return fmt.Errorf("%w; the API %s is unavailable, so whether the object exists is unknown", notServed, broken)
		}
	}
	return nil
}

func versionsOf(resources []Resource) string {
	versions := make([]string, len(resources))
	for i, resource := range resources {
		versions[i] = resource.APIVersion
	}
	return strings.Join(versions, ", ")
}
