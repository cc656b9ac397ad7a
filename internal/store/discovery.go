package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Resolve finds the API resource for a kind, plural, singular or short name; see [cluster.Client.Resolve].
func (s *Store) Resolve(ctx context.Context, apiVersion, kind string) (object.Resource, error) {
	return s.top.Resolve(ctx, apiVersion, kind)
}

// ResolveExactly is like Resolve, but accepts only the exact kind and API version, as Helm does. Resolve would also
// find a Deployment for apiVersion "v1".
func (s *Store) ResolveExactly(ctx context.Context, apiVersion, kind string) (object.Resource, error) {
	resource, err := s.Resolve(ctx, apiVersion, kind)
	if err == nil && (resource.APIVersion != apiVersion || resource.Kind != kind) {
		err = &cluster.NotServedError{APIVersion: apiVersion, Kind: kind}
	}
	return resource, err
}

// ResolveOrAssumeCRD is like Resolve, for an object that is about to be written. If a custom kind is not served, a preview
// warns and assumes that an earlier step will have installed its CRD.
func (s *Store) ResolveOrAssumeCRD(ctx context.Context, ref object.Ref) (object.Resource, error) {
	if isTokenRequest(ref) {
		return tokenRequests, nil
	}
	return s.top.ResolveOrAssumeCRD(ctx, ref)
}

// DiscoverAPIs returns every API group and resource that the cluster serves.
func (s *Store) DiscoverAPIs(ctx context.Context) (*cluster.APICatalog, error) {
	return s.top.DiscoverAPIs(ctx)
}

// InvalidateDiscovery clears the discovery cache.
func (s *Store) InvalidateDiscovery() { s.client.InvalidateDiscovery() }

// IsServedNow reports whether the server serves a resource right now, bypassing the discovery cache.
func (s *Store) IsServedNow(ctx context.Context, resource object.Resource) bool {
	return s.client.IsServedNow(ctx, resource)
}

// ServerVersion returns the server's /version document.
func (s *Store) ServerVersion(ctx context.Context) (object.Object, error) {
	return s.client.ServerVersion(ctx)
}

// ConfirmNotServed returns nil only if discovery proves that no object of the kind can exist.
func (s *Store) ConfirmNotServed(ctx context.Context, apiVersion, kind string) error {
	catalog, err := s.DiscoverAPIs(ctx)
	if err != nil {
		return err
	}
	return catalog.ConfirmNotServed(apiVersion, kind)
}

// ResolveAnyVersion finds the API resource for a reference, falling back to another API version if the reference's
// version is no longer served. It returns the zero Resource if no version of the kind is served.
func (s *Store) ResolveAnyVersion(ctx context.Context, ref object.Ref) (object.Resource, error) {
	resource, err := s.Resolve(ctx, ref.APIVersion, ref.Kind)
	if !cluster.IsNotServed(err) {
		return resource, err
	}
	catalog, err := s.DiscoverAPIs(ctx)
	if err != nil {
		return object.Resource{}, err
	}
	if i := slices.IndexFunc(catalog.Resources, func(r object.Resource) bool { return r.GroupKind() == ref.GroupKind() }); i >= 0 {
		return catalog.Resources[i], nil
	}
	inGroup := func(apiVersion string) bool { return object.Ref{APIVersion: apiVersion}.Group() == ref.Group() }
	if slices.ContainsFunc(catalog.Unavailable, inGroup) {
		return object.Resource{}, fmt.Errorf("the API %s is unavailable", ref.Group())
	}
	return object.Resource{}, nil
}
