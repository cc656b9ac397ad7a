package assume

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	deployment  = "Deployment.apps"
	statefulSet = "StatefulSet.apps"
	daemonSet   = "DaemonSet.apps"
	job         = "Job.batch"

	templateHash = "pod-template-hash"
)

// WorkloadKinds are the kinds whose pods a preview simulates, in the format of [object.Ref.GroupKind].
var WorkloadKinds = []string{deployment, statefulSet, daemonSet, job, "ReplicaSet.apps", "ReplicationController"}

// WorkloadOf returns the workload that controls a pod. For a Deployment's pod it returns the Deployment, not the
// ReplicaSet.
func WorkloadOf(pod object.Object) (_ object.Ref, found bool) {
	owner := controllerOf(pod)
	ref := object.Ref{APIVersion: owner.APIVersion(), Kind: owner.Kind(), Namespace: pod.Namespace(), Name: owner.String("name")}
	if name, isHashed := strings.CutSuffix(ref.Name, "-"+pod.Label(templateHash)); isHashed && ref.Kind == "ReplicaSet" {
		ref.Kind, ref.Name = "Deployment", name
	}
	return ref, slices.Contains(WorkloadKinds, ref.GroupKind())
}

func controllerOf(o object.Object) object.Object {
	for _, owner := range o.MapsAt("metadata", "ownerReferences") {
		if owner.Bool("controller") {
			return owner
		}
	}
	return nil
}

// maxPods limits the simulated pods of one workload, so that a mistyped replica count cannot exhaust the memory.
const maxPods = 5000

// podCount returns the desired number of pods of a workload. It does not apply to a DaemonSet.
func podCount(workload object.Object) int64 {
	for _, field := range []string{"replicas", "completions", "parallelism"} {
		if count, isSet := workload.Get("spec", field).(int64); isSet {
			return min(max(count, 0), maxPods)
		}
	}
	return 1
}

func templateOf(workload object.Object) object.Object {
	template := object.Object(workload.Map("spec", "template")).Copy()
	object.DropNulls(template)
	return template
}

// isPausedOrSuspended reports whether a workload is paused or suspended, so that its controller starts no pods from a
// new template.
func isPausedOrSuspended(workload object.Object) bool {
	return workload.Bool("spec", "paused") || workload.Bool("spec", "suspend")
}

// rollsOut reports whether a workload replaces its pods when its template changes.
func rollsOut(workload object.Object) bool {
	return slices.Contains([]string{deployment, statefulSet, daemonSet}, workload.GroupKind()) &&
		!isPausedOrSuspended(workload) && workload.String("spec", "updateStrategy", "type") != "OnDelete"
}
