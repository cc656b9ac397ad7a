package change

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// restarts reports whether a change replaces running pods. If the pod template changes but no pod is replaced, note
// explains why.
func restarts(c mutation.Change) (restarted bool, note string) {
	const prefix = "no pod restarts, because "
	before, after := c.Before, c.After
	differs := func(path ...string) bool { return !object.Equal(before.Get(path...), after.Get(path...)) }
	switch {
	case before == nil || after == nil || c.HookEvents != "":
		return false, ""
	case after.GroupKind() == "Pod":
		hasEnded := slices.Contains([]string{"Succeeded", "Failed"}, before.String("status", "phase"))
		return !hasEnded && (c.Action == mutation.Recreate || !slices.Equal(runningImages(before), runningImages(after))), ""
	case after.GroupKind() == "CronJob.batch" && differs("spec", "jobTemplate", "spec", "template"):
		return false, prefix + "only later Jobs use the new template"
	case after.List("spec", "template", "spec", "containers") == nil:
		return false, ""
	}
	// Deleting a workload deletes its pods, whatever its update strategy. If the deletion orphans them, the new
	// workload adopts them, unless it is a Job.
	adopts := c.OrphansDependants && after.GroupKind() != "Job.batch"
	if c.Action == mutation.Recreate && !adopts && sharedReplicas(before, after) > 0 {
		return true, ""
	}
	reason := whyPodsStay(before, after)
	switch {
	case !differs("spec", "template"):
		return reason == "" && resumesRollout(before, after) && !podsAreCurrent(before), ""
	case reason != "":
		return false, prefix + reason
	}
	return true, ""
}

// runningImages returns the images of a Pod's containers and sidecars. Other init containers are omitted, because they
// do not run again.
func runningImages(pod object.Object) (images []string) {
	for _, container := range pod.MapsAt("spec", "containers") {
		images = append(images, container.String("image"))
	}
	for _, container := range pod.MapsAt("spec", "initContainers") {
		if container.String("restartPolicy") == "Always" {
			images = append(images, container.String("image"))
		}
	}
	return images
}

// whyPodsStay says why a workload's controller leaves outdated pods running, or returns "" if it replaces them.
func whyPodsStay(before, after object.Object) string {
	switch replicas := sharedReplicas(before, after); {
	case slices.Contains([]string{"ReplicaSet.apps", "ReplicationController", "Job.batch"}, after.GroupKind()):
		return "a " + after.Kind() + " does not replace its pods when its template changes"
	case replicasOf(after) == 0:
		return "it has no replicas"
	case replicas == 0:
		return "it had no replicas"
	case after.Bool("spec", "paused"):
		return "it is paused"
	case updatesOnDelete(after):
		return "its update strategy is OnDelete"
	case partitionOf(after) >= replicas:
		return "its partition covers all its replicas"
	}
	return ""
}

// resumesRollout reports whether a change resumes a rollout that was held back by a pause, by the OnDelete strategy or
// by a partition.
func resumesRollout(before, after object.Object) bool {
	return before.Bool("spec", "paused") || updatesOnDelete(before) || partitionOf(after) < partitionOf(before)
}

// podsAreCurrent reports whether the status proves that every pod has the workload's present template.
func podsAreCurrent(live object.Object) bool {
	all, updated := "replicas", "updatedReplicas"
	if live.Kind() == "DaemonSet" {
		all, updated = "currentNumberScheduled", "updatedNumberScheduled"
	}
	observed := live.Int("status", "observedGeneration")
	return observed > 0 && observed >= live.Int("metadata", "generation") && live.Int("status", updated) >= live.Int("status", all)
}

// sharedReplicas returns how many replicas exist both before and after a change. Only those can restart; the others
// just start or stop.
func sharedReplicas(before, after object.Object) int64 {
	return min(replicasOf(before), replicasOf(after))
}

// replicasOf returns spec.replicas, or 1 for a workload without that field, such as a DaemonSet.
func replicasOf(workload object.Object) int64 {
	if replicas, stated := workload.Get("spec", "replicas").(int64); stated {
		return replicas
	}
	return 1
}

func updatesOnDelete(workload object.Object) bool {
	return workload.String("spec", "updateStrategy", "type") == "OnDelete"
}

// partitionOf returns a StatefulSet's rolling update partition: how many of its first pods keep the old template. It
// returns 0 for other kinds, where a field of that name means something else.
func partitionOf(workload object.Object) int64 {
	if workload.Kind() != "StatefulSet" {
		return 0
	}
	return workload.Int("spec", "updateStrategy", "rollingUpdate", "partition")
}
