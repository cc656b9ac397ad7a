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

// quotas adds up what a dry run's writes would use, since the server judges each one alone.
type quotas struct {
	sync.Mutex
	used   map[string]predict.Usage   // by namespace
	limits map[string][]object.Object // by namespace, once they have been listed
}

const usageKey = "usage/"

// charge refuses a write that would pass a quota together with the earlier ones.
func (l *Layer) charge(ctx context.Context, m mutation.Mutation, now object.Object) error {
	namespace := m.Ref.Namespace
	q := &l.quotas
	if namespace == "" || assume.IsAssumed(m.Live) { // What a controller makes has not been charged.
		return nil
	}
	requested := predict.UsageOf(m.Resource, now).Minus(predict.UsageOf(m.Resource, m.Live))
	q.Lock()
	defer q.Unlock()
	if q.used == nil {
		q.used = map[string]predict.Usage{}
		q.limits = map[string][]object.Object{}
	}
	if m.Ref.GroupKind() == "ResourceQuota" {
		defer delete(q.limits, namespace)
	}
	earlier, known := q.used[namespace]
	if !known {
		l.memory.shared.Get(usageKey+namespace, &earlier)
	}
	if requested.Grows() && (earlier.Grows() || l.memory.hasKind("ResourceQuota")) {
		if _, listed := q.limits[namespace]; !listed {
			// A user who may not list them is left with the server's word on each write.
			page, _ := l.Page(ctx, object.MustBuiltin("ResourceQuota"), cluster.Query{Namespace: namespace}, cluster.Cursor{})
			q.limits[namespace] = page.Items
		}
		for _, quota := range q.limits[namespace] {
			if message := predict.Exceeds(quota, earlier, requested); message != "" {
				return apierrors.NewForbidden(cluster.GroupResource(m.Resource), m.Ref.Name, errors.New(message))
			}
		}
	}
	q.used[namespace] = earlier.Plus(requested)
	l.memory.shared.Put(usageKey+namespace, q.used[namespace])
	return nil
}
