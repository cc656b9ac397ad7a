package store

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Get returns an object, or nil if it does not exist.
func (s *Store) Get(ctx context.Context, resource object.Resource, namespace, name string) (object.Object, error) {
	found, err := s.top.Get(ctx, resource, cluster.Query{Namespace: namespace, Name: name})
	s.Secrets.Learn(found)
	return found, err
}

// Require is Get for an object that must exist. Its errors name the object.
func (s *Store) Require(ctx context.Context, resource object.Resource, namespace, name string) (object.Object, error) {
	found, err := s.Get(ctx, resource, namespace, name)
	if err == nil && found == nil {
		err = cluster.NotFound(resource, name)
	}
	if err != nil {
		// Playbooks match the phrase.
		return nil, fmt.Errorf("Failed to retrieve requested object: %s: %w", resource.Ref(namespace, name), err)
	}
	return found, nil
}

// Find returns what a query selects: the named object, if it exists, or every match.
func (s *Store) Find(ctx context.Context, resource object.Resource, query cluster.Query) ([]object.Object, error) {
	found, err := Collect(ctx, s, resource, query, func(o object.Object) object.Object { return o })
	s.Secrets.Learn(found...)
	return found, err
}

// Collect is Find with each object converted as its page arrives, so that a long list need not be
// held in decoded form. It is for a result that was asked for, and learns no secret without LearnsAll.
func Collect[T any](
	ctx context.Context, s *Store, resource object.Resource, query cluster.Query, convert func(object.Object) T,
) ([]T, error) {
	if plain := convert; s.LearnsAll {
		convert = func(o object.Object) T {
			s.Secrets.Learn(o)
			return plain(o)
		}
	}
	if query.Name == "" {
		return cluster.ReadPages(func(cursor cluster.Cursor) (cluster.Page[object.Object], error) {
			return s.top.Page(ctx, resource, query, cursor)
		}, convert)
	}
	found, err := s.top.Get(ctx, resource, query)
	if found == nil {
		return []T{}, err
	}
	return []T{convert(found)}, nil
}

// ListJSON returns every match, without the cost of decoding it where no layer needs to.
func (s *Store) ListJSON(ctx context.Context, resource object.Resource, query cluster.Query) ([]json.RawMessage, error) {
	if s.LearnsAll && resource.GroupKind() == object.Secret || !s.IsLive() || s.top.Simulates(resource.Ref(query.Namespace, "")) {
		return Collect(ctx, s, resource, query, func(o object.Object) json.RawMessage { return object.Canonical(o) })
	}
	same := func(item json.RawMessage) json.RawMessage { return item }
	return cluster.ReadPages(func(cursor cluster.Cursor) (cluster.Page[json.RawMessage], error) {
		return s.client.RawPage(ctx, resource, query, cursor)
	}, same)
}

// List is Find in one request, for a list that is known to be short.
func (s *Store) List(ctx context.Context, resource object.Resource, query cluster.Query) ([]object.Object, error) {
	page, err := s.top.Page(ctx, resource, query, cluster.Cursor{})
	return page.Items, err
}

// Watch follows changes on the server; see [cluster.Client.Watch].
func (s *Store) Watch(
	ctx context.Context, resource object.Resource, query cluster.Query, since string, handle func(object.Object, bool) bool,
) error {
	return s.client.Watch(ctx, resource, query, since, handle)
}

// Fetch reads what is not an object, such as a log or a schema.
func (s *Store) Fetch(ctx context.Context, request cluster.Request) ([]byte, error) {
	return s.client.Do(ctx, request)
}

// Relay sends a read to the server, and returns its answer as it is; see [cluster.Client.Relay].
func (s *Store) Relay(ctx context.Context, request cluster.Request) (*http.Response, error) {
	return s.client.Relay(ctx, request)
}
