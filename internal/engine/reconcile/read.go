package reconcile

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/schedule"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
	"github.com/hawser-k8s/hawser/internal/store"
)

// unreadItems returns the items whose objects have yet to be read, with each object listed once.
func unreadItems(items []*item) []*item {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		repeated := seen[it.Ref.ID()] || it.previous != nil
		seen[it.Ref.ID()] = true
		return repeated || it.Started || it.read != nil || !it.address().IsComplete() || !it.resource.SupportsGet()
	})
}

// readInBulk reads many objects of one kind with a list, which saves a GET for each.
func readInBulk(ctx context.Context, s *store.Store, items []*item) {
	items = unreadItems(items)
	targets := make([]store.ResourceAndRef, len(items))
	for i, it := range items {
		targets[i] = it.address()
	}
	settled := s.ReadInBulk(ctx, targets)
	for _, it := range items {
		if live, known := settled[it.Ref]; known {
			it.read = &converge.ReadResult{Object: live}
		}
	}
}

// readAhead reads a few objects concurrently, before they are written one at a time.
func readAhead(ctx context.Context, s *store.Store, items []*item) {
	parallel.Each(unreadItems(items), schedule.MaxObjectsWrittenSequentially, func(it *item) {
		live, err := s.Get(ctx, it.resource, it.Ref.Namespace, it.Ref.Name)
		// A forbidden read is repeated later, because an earlier object, such as a RoleBinding, may grant the right.
		if !apierrors.IsForbidden(err) {
			it.read = &converge.ReadResult{Object: live, Err: err}
		}
	})
}
