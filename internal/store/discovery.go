package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Resolve finds the resource that a kind, plural, singular or short name means; see
// [cluster.Client.Resolve].
func (s *Store) Resolve(ctx context.Context, apiVersion, kind string) (object.Resource, error) {
	return s.top.Resolve(ctx, apiVersion, kind)
}

// ResolveExactly takes only the kind itself at its own API version, as Helm does. Resolve also finds a Deployment at "v1".
func (s *Store) ResolveExactly(ctx context.Context, apiVersion, kind string) (object.Resource, error) {
	resource, err := s.Resolve(ctx, apiVersion, kind)
	if err == nil && (resource.APIVersion != apiVersion || resource.Kind != kind) {
		err = &cluster.NotServedError{APIVersion: apiVersion, Kind: kind}
	}
	return resource, err
}

// ResolveForWrite is Resolve for an object that is to be written. A dry run assumes, with a warning, that an
// earlier step will have installed a custom kind that is not served.
func (s *Store) ResolveForWrite(ctx context.Context, ref object.Ref) (object.Resource, error) {
	if isTokenRequest(ref) {
		return tokenRequests, nil
	}
	return s.top.ResolveForWrite(ctx, ref)
}

// Catalog discovers everything that the cluster serves.
func (s *Store) Catalog(ctx context.Context) (*cluster.Catalog, error) { return s.top.Catalog(ctx) }

// Forget drops what discovery found.
func (s *Store) Forget() { s.client.Forget() }

// Serves asks the server afresh whether it serves a resource.
func (s *Store) Serves(ctx context.Context, resource object.Resource) bool {
	return s.client.Serves(ctx, resource)
}

// Version returns the server's /version document.
func (s *Store) Version(ctx context.Context) (object.Object, error) { return s.client.Version(ctx) }

// ConfirmUnserved returns nil only if no object of a kind can exist.
func (s *Store) ConfirmUnserved(ctx context.Context, apiVersion, kind string) error {
	catalog, err := s.Catalog(ctx)
	if err != nil {
		return err
	}
	return catalog.ConfirmUnserved(apiVersion, kind)
}

// AnyVersion resolves a kind under another API version if its own is no longer served. It returns
// the zero Resource if no object of the kind can exist.
func (s *Store) AnyVersion(ctx context.Context, ref object.Ref) (object.Resource, error) {
	resource, err := s.Resolve(ctx, ref.APIVersion, ref.Kind)
	if !cluster.IsNotServed(err) {
		return resource, err
	}
	catalog, err := s.Catalog(ctx)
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
