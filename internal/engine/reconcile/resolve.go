package reconcile

import (
	"cmp"
	"context"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// resolver finds the resource of a definition.
type resolver func(context.Context, object.Ref) (object.Resource, error)

// resolveAll resolves what the server serves now, and returns the failures by item.
func (b *batch) resolveAll(ctx context.Context, items []*item) map[*item]error {
	return b.resolveBy(ctx, items, func(ctx context.Context, ref object.Ref) (object.Resource, error) {
		return b.store.Resolve(ctx, cmp.Or(ref.APIVersion, "v1"), ref.Kind)
	})
}

// resolveBy gives items their resources and completes their references. It asks only once about a
// kind that fails.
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
		if b.options.State != Absent { // A delete never goes to a namespace that the task does not name.
			written.Namespace = cmp.Or(written.Namespace, b.store.Config().Namespace)
		}
		it.resource = resource
		it.Ref = resource.Ref(written.Namespace, written.Name)
	}
	return failures
}

// place resolves items whose turn has come, since an earlier one may have brought their kinds, and
// settles those that it cannot.
func (b *batch) place(ctx context.Context, items []*item) {
	var failures map[*item]error
	if b.options.State == Absent {
		failures = b.resolveAll(ctx, items)
	} else {
		failures = b.resolveBy(ctx, items, b.store.ResolveForWrite)
	}
	for it, err := range failures {
		if cluster.IsNotServed(err) && b.options.State == Absent {
			it.Method = "delete"
			err = b.store.ConfirmUnserved(ctx, it.target.Object.APIVersion(), it.target.Object.Kind())
		}
		it.Started = true
		if err != nil {
			b.fail(it, "find", err)
		}
	}
}
