package preview

import (
	"context"
	"errors"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// quotas adds up the resources that previewed writes would use. The server checks each dry run against a ResourceQuota
// on its own, so it misses writes that exceed the quota only together.
type quotas struct {
	sync.Mutex
	used   map[string]predict.QuotaUsage // by namespace
	limits map[string][]object.Object    // the ResourceQuotas of each namespace, once they have been listed
}

const usageKey = "usage/"

// chargeQuota adds a write's resource usage to its namespace's total, and rejects the write if the total exceeds a
// ResourceQuota.
func (l *Layer) chargeQuota(ctx context.Context, m mutation.Mutation, now object.Object) error {
	namespace := m.Ref.Namespace
	q := &l.quotas
	// The usage of an assumed pod was never added, so a write to it must not change the total.
	if namespace == "" || assume.IsAssumed(m.Live) {
		return nil
	}
	requested := predict.QuotaUsageOf(m.Resource, now).Minus(predict.QuotaUsageOf(m.Resource, m.Live))
	q.Lock()
	defer q.Unlock()
	if q.used == nil {
		q.used = map[string]predict.QuotaUsage{}
		q.limits = map[string][]object.Object{}
	}
	if m.Ref.GroupKind() == "ResourceQuota" {
		defer delete(q.limits, namespace)
	}
	earlier, known := q.used[namespace]
	if !known {
		l.previewed.shared.Get(usageKey+namespace, &earlier)
	}
	if requested.HasIncrease() && (earlier.HasIncrease() || l.previewed.hasKind("ResourceQuota")) {
		if _, listed := q.limits[namespace]; !listed {
			// If the user may not list ResourceQuotas, only the server's check of each single write applies.
			page, _ := l.Page(ctx, object.MustBuiltinResource("ResourceQuota"), cluster.Query{Namespace: namespace}, cluster.PageCursor{})
			q.limits[namespace] = page.Items
		}
		for _, quota := range q.limits[namespace] {
			if message := predict.QuotaExceededMessage(quota, earlier, requested); message != "" {
				return apierrors.NewForbidden(cluster.GroupResource(m.Resource), m.Ref.Name, errors.New(message))
			}
		}
	}
	q.used[namespace] = earlier.Plus(requested)
	l.previewed.shared.Put(usageKey+namespace, q.used[namespace])
	return nil
}
