package store

import (
	"context"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// AssumeReady changes a previewed object in place, giving it the status and the addresses that it will have once it is
// ready. It does nothing outside a preview.
func (s *Store) AssumeReady(ctx context.Context, o object.Object) {
	if s.preview != nil {
		s.preview.AssumeReady(ctx, o)
	}
}

// IsPodChangedByPreview reports whether a preview has created, replaced or deleted the pod with this name. If so, the pod's
// containers cannot be reached until the real run.
func (s *Store) IsPodChangedByPreview(ctx context.Context, namespace, name string) bool {
	return s.preview != nil && s.preview.IsPodChangedByPreview(ctx, namespace, name)
}
