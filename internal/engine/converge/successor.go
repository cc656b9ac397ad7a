package converge

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// successor returns the object that takes the place of live. merged is what the refused update
// would have left: in a patch or a client-side apply, the definition is not the whole object.
func (m Mode) successor(w Wanted, live, merged object.Object) object.Object {
	if m.replaces() || m.appliesOnServer() {
		return m.firstBody(w)
	}
	body := merged.Copy()
	body.DropBookkeeping()
	delete(body, "status")
	for _, path := range assigned(live, body) {
		if _, wanted := w.desired.Lookup(path...); !wanted {
			body.Prune(path...)
		}
	}
	return body
}

// assigned returns the fields that the control plane gave one object, and that would be wrong in the next.
func assigned(live, next object.Object) []object.Path {
	switch live.GroupKind() {
	case "Deployment.apps":
		return []object.Path{{"metadata", "annotations", "deployment.kubernetes.io/revision"}}
	case "Job.batch":
		return assignedToJob(live)
	case "Pod":
		paths := []object.Path{{"spec", "ephemeralContainers"}, {"spec", "priority"}, {"spec", "preemptionPolicy"}, {"spec", "overhead"}}
		if len(ownership.ManagersOf(live, "spec", "nodeName")) == 0 { // The scheduler's binding has no manager.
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

func assignedToJob(live object.Object) []object.Path {
	if live.Bool("spec", "manualSelector") {
		return nil
	}
	paths := []object.Path{{"spec", "selector"}}
	for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid", "job-name", "batch.kubernetes.io/job-name"} {
		paths = append(paths, object.Path{"metadata", "labels", label}, object.Path{"spec", "template", "metadata", "labels", label})
	}
	return paths
}
