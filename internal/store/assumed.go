package store

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// AssumeReady gives a previewed object, in place, the status and the address that it will have once it is ready.
func (s *Store) AssumeReady(ctx context.Context, o object.Object) {
	if s.preview != nil {
		s.preview.AssumeReady(ctx, o)
	}
}

// IsPodSimulated reports whether a preview has put another pod, or none, in the place of the live pod of some name.
// No container of that pod can be reached before the real run.
func (s *Store) IsPodSimulated(ctx context.Context, namespace, name string) bool {
	return s.preview != nil && s.preview.IsPodSimulated(ctx, namespace, name)
}
