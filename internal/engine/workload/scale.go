// Package workload scales, restarts and rolls back workloads such as Deployments.
package workload

import (
	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// IsJob reports whether an object is a Job, which is scaled by spec.parallelism and has no replicas to wait for.
func IsJob(o object.Object) bool { return o.GroupKind() == "Job.batch" }

// ReplicasPath returns the field that scaling sets: spec.parallelism for a Job, and spec.replicas otherwise.
func ReplicasPath(o object.Object) object.Path {
	if IsJob(o) {
		return object.Path{"spec", "parallelism"}
	}
	return object.Path{"spec", "replicas"}
}

// WithScaleSubresource makes an Editor write through the scale subresource. Many roles allow that but not a patch of the
// workload.
func WithScaleSubresource(e edit.Editor) edit.Editor {
	e.Write = func(live, target object.Object) mutation.Mutation {
		return mutation.NewScale(e.Resource, live, target, target.Get("spec", "replicas"), live.ResourceVersion(), mutation.Options{})
	}
	return e
}
