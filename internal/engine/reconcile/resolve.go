package reconcile

import (
	"cmp"
	"context"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// resolver finds the API resource for an object's kind and API version.
type resolver func(context.Context, object.Ref) (object.Resource, error)

// resolveAll finds the API resource of each item among those that are served now, and returns the errors by item.
func (b *batch) resolveAll(ctx context.Context, items []*item) map[*item]error {
	return b.resolveBy(ctx, items, func(ctx context.Context, ref object.Ref) (object.Resource, error) {
		return b.store.Resolve(ctx, cmp.Or(ref.APIVersion, "v1"), ref.Kind)
	})
}

// resolveBy sets each item's API resource and default namespace. A kind that cannot be resolved is looked up only once.
func (b *batch) resolveBy(ctx context.Context, items []*item, resolve resolver) map[*item]error {
	failures := map[*item]error{}
	byKind := map[object.Ref]error{}
	for _, it := range items {
		if it.Started {
			continue
		}
		written := it.target.Object.Ref()
		kind := object.Ref{APIVersion: written.APIVersion, Kind: written.Kind}
		var resource object.Resource
		if byKind[kind] == nil {
			resource, byKind[kind] = resolve(ctx, written)
		}
		if byKind[kind] != nil {
			failures[it] = byKind[kind]
			continue
		}
		if b.options.State != Absent { // For safety, a delete does not fall back to the kubeconfig's namespace.
			written.Namespace = cmp.Or(written.Namespace, b.store.Config().Namespace)
		}
		it.resource = resource
		it.Ref = resource.RefTo(written.Namespace, written.Name)
	}
	return failures
}

// resolveForWrite resolves the items that are about to be written, since an earlier item may have created their CRD. An
// item that cannot be resolved fails, unless it is to be deleted and its kind is proven not to exist.
func (b *batch) resolveForWrite(ctx context.Context, items []*item) {
	var failures map[*item]error
	if b.options.State == Absent {
		failures = b.resolveAll(ctx, items)
	} else {
		failures = b.resolveBy(ctx, items, b.store.ResolveOrAssumeCRD)
	}
	for it, err := range failures {
		if cluster.IsNotServed(err) && b.options.State == Absent {
			it.Method = "delete"
			err = b.store.ConfirmNotServed(ctx, it.target.Object.APIVersion(), it.target.Object.Kind())
		}
		it.Started = true
		if err != nil {
			b.fail(it, "find", err)
		}
	}
}
