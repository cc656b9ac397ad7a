package reconcile

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// send writes target over the stored object.
func (r *run) send(ctx context.Context, it *item, target object.Object) (object.Object, error) {
	options := r.writeOptions(r.DryRun)
	if r.Force && !r.Apply {
		target = target.Copy()
		target.Set(it.precondition(), "metadata", "resourceVersion")
		target.Delete("metadata", "managedFields")
		return r.client.Replace(ctx, it.resource, target, options)
	}
	if r.serverMustMerge(it) {
		patch := it.forUpdate().Copy()
		patch.Set(it.precondition(), "metadata", "resourceVersion")
		written, err := r.client.Patch(ctx, it.resource, it.Ref, types.StrategicMergePatchType, patch, options)
		if !apierrors.IsUnsupportedMediaType(err) || !slices.Contains(r.mergeTypes(), "merge") {
			return written, err
		}
		r.plain.Store(it.Ref.GroupKind(), true)
	}
	return r.patchTo(ctx, it, it.stored, target, it.precondition(), options)
}

// serverMustMerge is true for a kind that Hawser has no type for, until the server has said that
// it is a custom resource: it may be an aggregated API's, whose lists merge by keys unknown here.
func (r *run) serverMustMerge(it *item) bool {
	_, builtin := schema.For(it.Ref.APIVersion, it.Ref.Kind)
	_, plain := r.plain.Load(it.Ref.GroupKind())
	return !r.Apply && !builtin && !plain && r.mergeTypes()[0] == "strategic-merge" && (!r.DryRun || it.previous == nil) && !merge.StoresNull(it.desired)
}

func (r *run) patchTo(ctx context.Context, it *item, from, target object.Object, resourceVersion string, options cluster.WriteOptions) (object.Object, error) {
	from, target = withoutEmptyFields(from).Copy(), withoutEmptyFields(target).Copy()
	// A target that was built on a dry run's answer has that answer's bookkeeping.
	for _, key := range []string{"managedFields", "generation", "resourceVersion"} {
		if value, has := from.Lookup("metadata", key); has {
			target.Set(value, "metadata", key)
		} else {
			target.Delete("metadata", key)
		}
	}
	patchType, patch := merge.Diff(from, target, resourceVersion)
	return r.client.Patch(ctx, it.resource, it.Ref, patchType, patch, options)
}
