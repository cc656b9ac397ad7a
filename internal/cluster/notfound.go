package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// This file decides whether a 404 really means that an object is absent. A misconfigured gateway or a wrong path prefix
// answers 404 to everything, sometimes with a Status of its own, and a deletion would then wrongly report ok.

// explainNotFound returns a 404 unchanged if it names the object that was asked for. Otherwise it uses discovery to
// tell three cases apart: the kind is not served, an aggregated API reports a missing object, or the response did not
// come from the API server.
func (c *Client) explainNotFound(ctx context.Context, resource object.Resource, name string, request Request, err error) error {
	if !apierrors.IsNotFound(err) || namesMissingObject(err, resource, name, request) {
		return err
	}
	c.InvalidateDiscovery()
	resources, discoveryErr := c.resourcesAt(ctx, resource.APIVersion)
	switch {
	case discoveryErr != nil:
		return discoveryErr
	case len(object.ResourcesNamed(resources, resource.Kind)) == 0:
		return &NotServedError{resource.APIVersion, resource.Kind}
	case request.subresource != "" && isNotFoundFromAPIServer(err): // The kind does not have this subresource.
	case object.IsBuiltinVersion(resource.APIVersion) || !isNotFoundFromAPIServer(err):
		return c.wrongAddressError(err)
	}
	return err
}

func namesMissingObject(err error, resource object.Resource, name string, request Request) bool {
	details := StatusOfError(err).Details
	if details == nil || details.Name == "" {
		return false
	}
	if details.Name == name && (details.Group == "" || details.Group == resource.Group() || isNotFoundFromAPIServer(err)) {
		return true
	}
	// A write can also get a 404 for something that it refers to, such as its namespace or a binding's role.
	needsMore := request.writes() && request.method != http.MethodDelete
	return IsNamespaceMissing(err) || needsMore && isNotFoundFromAPIServer(err)
}

// isNotFoundFromAPIServer reports whether a 404 came from an API server, or from an aggregated server behind it. A 404
// without the Audit-Id header counts only if it is a Status and no earlier response had the header, as with a proxy
// that strips it.
func isNotFoundFromAPIServer(err error) bool {
	refused, ok := errors.AsType[*responseError](err)
	return ok && apierrors.IsNotFound(err) && (refused.audited || refused.isStatus && !refused.othersAudited)
}

// confirmVersionNotServed checks a 404 for an API version against full discovery, and returns nil if the version really
// is not served. The caller holds the discovery lock.
func (c *Client) confirmVersionNotServed(ctx context.Context, apiVersion string, notFound error) error {
	catalog, err := c.catalog(ctx)
	if err != nil {
		return err
	}
	listed := slices.ContainsFunc(catalog.Resources, func(r object.Resource) bool { return r.APIVersion == apiVersion })
	// Full discovery still lists a CRD for a moment after its deletion, so a 404 from the API server is believed for
	// custom kinds.
	if listed && (object.IsBuiltinVersion(apiVersion) || !isNotFoundFromAPIServer(notFound)) {
		return c.wrongAddressError(notFound)
	}
	return nil
}

// wrongAddressError returns the error for a 404 that did not come from an API server. It does not wrap the 404, so that no
// caller can mistake it for a missing object.
func (c *Client) wrongAddressError(notFound error) error {
	return c.notKubernetesError(fmt.Errorf(
		"it answered 404 where an API server would not (%s); check the address, its path and any gateway",
		StatusOfError(notFound).Message))
}
