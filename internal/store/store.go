// Package store is the one way to a cluster: it reads objects and carries out Mutations. Check mode
// and an approved plan are layers round the live Store, chosen once where a task starts.
package store

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// layer is one way of answering reads and carrying out writes. All but the live one wrap another.
type layer interface {
	Resolve(ctx context.Context, apiVersion, kind string) (object.Resource, error)
	ResolveForWrite(ctx context.Context, ref object.Ref) (object.Resource, error)
	Catalog(ctx context.Context) (*cluster.Catalog, error)
	Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error)
	Page(ctx context.Context, resource object.Resource, query cluster.Query, cursor cluster.Cursor) (cluster.Page[object.Object], error)
	Write(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error)
	Try(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error)
	Simulates(ref object.Ref) bool
	IsLive() bool
	Permits(ref object.Ref, action mutation.Action) bool
}

// Store is one cluster, as its layers show it. It is safe for concurrent use.
type Store struct {
	// Secrets learns every Secret that is read or written, before the server can quote it.
	Secrets *secret.Set

	// LearnsAll makes it learn also those that a result was asked for.
	LearnsAll bool

	// Noise is set while a plan is made, to hear what differs on every run.
	Noise *unknown.Set

	approver Approver
	top      layer
	client   *cluster.Client
	warn     func(string)
	schemas  *schemas
}

// Open returns the live Store, without contacting the server. warn hears the server and the layers.
func Open(config *cluster.Config, secrets *secret.Set, warn func(string)) (*Store, error) {
	secrets.Add(config.Secrets()...)
	client, err := cluster.New(config, warn)
	if err != nil {
		return nil, err
	}
	return &Store{Secrets: secrets, top: live{client}, client: client, warn: warn, schemas: &schemas{}}, nil
}

// Warn tells the user of something that the cluster has left unknown.
func (s *Store) Warn(message string) { s.warn(message) }

func (s *Store) with(top layer) *Store {
	wrapped := *s
	wrapped.top = top
	wrapped.schemas = &schemas{}
	return &wrapped
}

// Write carries out a Mutation. It absorbs the faults that pass, and learns what became of a lost
// answer; where it cannot, the error is a [*mutation.DoubtError].
func (s *Store) Write(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	if m.Ref.GroupKind() == object.CRD {
		defer s.schemas.forget()
	}
	s.learn(m)
	outcome, err := s.top.Write(ctx, m)
	if m.Ref.GroupKind() == object.TokenRequest {
		s.Secrets.Add(outcome.Answer.String("status", "token"))
	}
	return outcome, err
}

// Try returns what Write would, and changes nothing.
func (s *Store) Try(ctx context.Context, m mutation.Mutation) (mutation.Outcome, error) {
	s.learn(m)
	return s.top.Try(ctx, m)
}

func (s *Store) learn(m mutation.Mutation) {
	body, _ := m.Body.(object.Object)
	s.Secrets.Learn(m.Live, m.Target, body)
}

// Simulates reports whether an object's state is a layer's own, which no controller will act on.
// There is nothing to wait for then. With no name, it asks about any object of the kind.
func (s *Store) Simulates(ref object.Ref) bool { return s.top.Simulates(ref) }

// IsLive reports whether writes reach the cluster. It is for what lies beyond the Store, such as a database.
func (s *Store) IsLive() bool { return s.top.IsLive() }

// Permits reports whether the approved plan, if there is one, has an action for an object.
func (s *Store) Permits(ref object.Ref, action mutation.Action) bool {
	return s.top.Permits(ref, action)
}

// Config says which cluster it is, and as whom it is reached.
func (s *Store) Config() *cluster.Config { return s.client.Config }

// StreamConfig is for a stream to a container; see [cluster.Client.StreamConfig].
func (s *Store) StreamConfig(ctx context.Context) (*rest.Config, error) {
	return s.client.StreamConfig(ctx)
}

// MayReadStale reports whether reads may come from a cache, so that only a write can prove what an
// object holds.
func (s *Store) MayReadStale() bool { return s.client.MayReadStale() }
