package ownership

import "github.com/hawser-k8s/hawser/internal/model/object"

// ControlPlaneFields returns the fields that the control plane set on the old object and that would be wrong on its
// replacement, such as a Job's generated selector.
func ControlPlaneFields(live, next object.Object) []object.Path {
	switch live.GroupKind() {
	case "Deployment.apps":
		return []object.Path{{"metadata", "annotations", "deployment.kubernetes.io/revision"}}
	case "Job.batch":
		return generatedJobFields(live)
	case "Pod":
		paths := []object.Path{{"spec", "ephemeralContainers"}, {"spec", "priority"}, {"spec", "preemptionPolicy"}, {"spec", "overhead"}}
		// A nodeName without a field manager was set by the scheduler, not by the user.
		if len(ManagersOf(live, "spec", "nodeName")) == 0 {
			paths = append(paths, object.Path{"spec", "nodeName"})
		}
		return paths
	case "Service":
		if live.String("spec", "clusterIP") != next.String("spec", "clusterIP") {
			return []object.Path{{"spec", "clusterIPs"}, {"spec", "ipFamilies"}, {"spec", "ipFamilyPolicy"}}
		}
	}
	return nil
}

func generatedJobFields(live object.Object) []object.Path {
	if live.Bool("spec", "manualSelector") {
		return nil
	}
	paths := []object.Path{{"spec", "selector"}}
	for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name"} {
		paths = append(paths, object.Path{"metadata", "labels", label}, object.Path{"spec", "template", "metadata", "labels", label})
	}
	return paths
}
