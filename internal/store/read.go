package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ReadError is a failure to read an object, or a list of objects.
type ReadError struct {
	Ref    object.Ref
	Plural string // the resource's name, set only for a list
	Err    error
}

// Error opens with the words of kubernetes.core, because playbooks match them.
func (e *ReadError) Error() string {
	return fmt.Sprintf("Failed to retrieve requested object: %s: %v", cmp.Or(e.Plural, e.Ref.String()), e.Err)
}

func (e *ReadError) Unwrap() error { return e.Err }

// Get returns an object, or nil if it does not exist.
func (s *Store) Get(ctx context.Context, resource object.Resource, namespace, name string) (object.Object, error) {
	found, err := s.top.Get(ctx, resource, cluster.Query{Namespace: namespace, Name: name})
	s.Secrets.AddFromObjects(found)
	return found, err
}

// GetExisting is like Get, but a missing object is an error. Its errors are a [*ReadError].
func (s *Store) GetExisting(ctx context.Context, resource object.Resource, namespace, name string) (object.Object, error) {
	found, err := s.Get(ctx, resource, namespace, name)
	if err == nil && found == nil {
		err = cluster.NewNotFoundError(resource, name)
	}
	if err != nil {
		return nil, &ReadError{Ref: resource.RefTo(namespace, name), Err: err}
	}
	return found, nil
}

// Find returns the objects that match a query. If the query has a name, that is the one object, or none.
func (s *Store) Find(ctx context.Context, resource object.Resource, query cluster.Query) ([]object.Object, error) {
	found, err := FindAndConvert(ctx, s, resource, query, func(o object.Object) object.Object { return o })
	s.Secrets.AddFromObjects(found...)
	return found, err
}

// FindAndConvert is like Find, but converts each object as its page arrives, so that a long list is never all in memory in
// decoded form. It serves results that the user asked for, so the Secrets in them are not registered for masking unless
// MasksAllSecrets is set.
func FindAndConvert[T any](
	ctx context.Context, s *Store, resource object.Resource, query cluster.Query, convert func(object.Object) T,
) ([]T, error) {
	if plain := convert; s.MasksAllSecrets {
		convert = func(o object.Object) T {
			s.Secrets.AddFromObjects(o)
			return plain(o)
		}
	}
	if query.Name == "" {
		return cluster.ReadPages(func(cursor cluster.PageCursor) (cluster.Page[object.Object], error) {
			return s.top.Page(ctx, resource, query, cursor)
		}, convert)
	}
	found, err := s.top.Get(ctx, resource, query)
	if found == nil {
		return []T{}, err
	}
	return []T{convert(found)}, nil
}

// ListJSON returns every object that matches a query as raw JSON. It skips decoding unless a preview or the masking of
// Secrets needs the objects.
func (s *Store) ListJSON(ctx context.Context, resource object.Resource, query cluster.Query) ([]json.RawMessage, error) {
	if s.MasksAllSecrets && resource.GroupKind() == object.Secret || !s.WritesReachCluster() ||
		s.top.IsSimulated(resource.RefTo(query.Namespace, "")) {
		return FindAndConvert(ctx, s, resource, query, func(o object.Object) json.RawMessage { return object.CanonicalJSON(o) })
	}
	same := func(item json.RawMessage) json.RawMessage { return item }
	return cluster.ReadPages(func(cursor cluster.PageCursor) (cluster.Page[json.RawMessage], error) {
		return s.client.RawJSONPage(ctx, resource, query, cursor)
	}, same)
}

// ListInOneRequest is like Find, but uses a single request without pagination. Use it for lists that are known to be short.
func (s *Store) ListInOneRequest(ctx context.Context, resource object.Resource, query cluster.Query) ([]object.Object, error) {
	page, err := s.top.Page(ctx, resource, query, cluster.PageCursor{})
	return page.Items, err
}

// Watch watches objects on the real server; see [cluster.Client.Watch].
func (s *Store) Watch(
	ctx context.Context, resource object.Resource, query cluster.Query, since string, handle func(object.Object, bool) bool,
) error {
	return s.client.Watch(ctx, resource, query, since, handle)
}

// GetRaw reads an API path that is not a Kubernetes object, such as a pod's log or an OpenAPI document.
func (s *Store) GetRaw(ctx context.Context, request cluster.Request) ([]byte, error) {
	return s.client.Do(ctx, request)
}

// ForwardRead sends a read to the real server and returns the HTTP response unchanged; see [cluster.Client.ForwardRead].
func (s *Store) ForwardRead(ctx context.Context, request cluster.Request) (*http.Response, error) {
	return s.client.ForwardRead(ctx, request)
}
