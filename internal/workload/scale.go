// Package workload scales, restarts and rolls back the objects that run pods.
package workload

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/reconcile"
)

// IsJob reports whether an object is scaled by its parallelism, and has no replicas to wait for.
func IsJob(o object.Object) bool { return o.GroupKind() == "Job.batch" }

// SizePath leads to the number that scaling sets.
func SizePath(o object.Object) object.Path {
	if IsJob(o) {
		return object.Path{"spec", "parallelism"}
	}
	return object.Path{"spec", "replicas"}
}

// ThroughScale makes an editor write replicas through the scale subresource, which is all that
// many roles allow.
func ThroughScale(e reconcile.Editor) reconcile.Editor {
	e.Send = func(ctx context.Context, live, target object.Object) (object.Object, error) {
		patch := object.Object{}
		patch.Set(live.ResourceVersion(), "metadata", "resourceVersion")
		patch.Set(target.Get("spec", "replicas"), "spec", "replicas")
		scale, err := e.Client.Patch(ctx, e.Resource, live.Ref(), types.MergePatchType, patch, cluster.WriteOptions{DryRun: e.DryRun, Subresource: "scale"})
		if err != nil {
			return nil, err
		}
		// The answer is a Scale, and a read of the object could show another's write, or none at all.
		written := live.Copy()
		written.Set(scale.Int("spec", "replicas"), "spec", "replicas")
		if scale.ResourceVersion() != live.ResourceVersion() {
			written.Set(scale.ResourceVersion(), "metadata", "resourceVersion")
			written.Set(live.Int("metadata", "generation")+1, "metadata", "generation")
		}
		return written, nil
	}
	return e
}
