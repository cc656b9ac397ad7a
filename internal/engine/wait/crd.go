package wait

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// UntilCRDServed waits until a new CRD's kind is served, so that this task or the next can use it. It waits for
// patience, but at least for a minute.
func UntilCRDServed(ctx context.Context, s *store.Store, crd object.Object, patience time.Duration) error {
	if s.IsSimulated(crd.Ref()) {
		return nil
	}
	defer s.InvalidateDiscovery()
	patience = max(patience, time.Minute)
	waiter := Waiter{Store: s, Timeout: patience, Interval: time.Second}
	if _, err := waiter.UntilReady(ctx, object.MustBuiltinResource("CustomResourceDefinition"), crd); err != nil {
		return err
	}
	// A kind appears in discovery a moment after its CRD becomes Established.
	const pause = 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for missing := object.ResourcesServedBy(crd); ; {
		missing = slices.DeleteFunc(missing, func(resource object.Resource) bool { return s.IsServedNow(ctx, resource) })
		if len(missing) == 0 {
			return nil
		}
		if !cluster.Sleep(ctx, pause) {
			return fmt.Errorf("%s is still not served: %w", missing[0].APIVersion, context.Cause(ctx))
		}
	}
}
