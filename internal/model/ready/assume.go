package ready

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// SetReadyStatus sets an object's status, in place, to what it would be once the object is ready. It does not invent values
// that only a controller could know, such as an IP address.
func SetReadyStatus(o object.Object) {
	count := func(wanted int64, fields ...string) {
		for _, field := range fields {
			o.Set(wanted, "status", field)
		}
		o.Set(o.Int("metadata", "generation"), "status", "observedGeneration")
		o.Delete("status", "unavailableReplicas")
	}
	replicas, isSet := o.Get("spec", "replicas").(int64)
	if !isSet {
		replicas = 1
	}
	switch o.GroupKind() {
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "ReplicationController":
		count(replicas, "replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
		if o.Kind() == "Deployment" {
			assumeConditions(o, "Available", "Progressing")
		}
	case "DaemonSet.apps":
		count(max(o.Int("status", "desiredNumberScheduled"), 1),
			"desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
	case "Job.batch":
		assumeComplete(o)
	case "Pod":
		if o.String("status", "phase") != "Succeeded" {
			o.Set("Running", "status", "phase")
			assumeConditions(o, "Initialized", "Ready", "ContainersReady", "PodScheduled")
		}
	case object.PersistentVolumeClaim:
		o.Set("Bound", "status", "phase")
	case object.CRD:
		assumeConditions(o, "NamesAccepted", "Established")
	default:
		if _, builtin := schema.TypeOfKind(o.APIVersion(), o.Kind()); !builtin && o["status"] == nil {
			assumeConditions(o, "Ready")
		}
	}
}

func assumeComplete(job object.Object) {
	if IsSuspendedJob(job) {
		assumeConditions(job, "Suspended")
		return
	}
	job.Set(cmp.Or(job.Int("spec", "completions"), job.Int("spec", "parallelism"), 1), "status", "succeeded")
	job.Delete("status", "active")
	for _, field := range []string{"startTime", "completionTime"} {
		if created := job.Get("metadata", "creationTimestamp"); created != nil && job.Get("status", field) == nil {
			job.Set(created, "status", field)
		}
	}
	assumeConditions(job, "Complete")
}

func assumeConditions(o object.Object, types ...string) {
	conditions := make([]any, len(types))
	for i, conditionType := range types {
		conditions[i] = map[string]any{"type": conditionType, "status": "True", "reason": "AssumedByPreview"}
	}
	o.Set(conditions, "status", "conditions")
}
