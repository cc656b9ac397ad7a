package revert

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// BodyForCreation returns the object to send in order to make a deleted object again. It lacks what ties the old object to
// things that went with it, such as a claim's volume or a Job's generated selector.
func BodyForCreation(deleted object.Object) object.Object {
	body := deleted.Copy()
	body.DropServerMetadata()
	// The server ignores the status of a custom resource if its kind has a status subresource.
	if _, isBuiltin := schema.TypeOfKind(body.APIVersion(), body.Kind()); isBuiltin || body.GroupKind() == object.CRD {
		delete(body, "status")
	}
	for _, path := range slices.Concat(ownership.ControlPlaneFields(deleted, body), boundFields(deleted)) {
		body.DeleteWithEmptyParents(path...)
	}
	return body
}

func boundFields(o object.Object) (paths []object.Path) {
	annotations := func(names ...string) {
		for _, name := range names {
			paths = append(paths, object.Path{"metadata", "annotations", name})
		}
	}
	switch o.GroupKind() {
	case object.PersistentVolumeClaim:
		annotations("pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node")
		if o.Annotation("pv.kubernetes.io/bound-by-controller") != "" {
			paths = append(paths, object.Path{"spec", "volumeName"})
		}
	case "PersistentVolume": // It stays reserved for the claim of that name, which may be a new object too.
		paths = append(paths, object.Path{"spec", "claimRef", "uid"}, object.Path{"spec", "claimRef", "resourceVersion"})
	case object.Secret:
		if isServiceAccountToken(o) {
			annotations("kubernetes.io/service-account.uid")
			paths = append(paths, object.Path{"data", "token"})
		}
	}
	return paths
}

func isServiceAccountToken(o object.Object) bool {
	return o.GroupKind() == object.Secret && o["type"] == "kubernetes.io/service-account-token"
}

// WithoutAssignedAddresses returns a Service without its cluster IPs and node ports, so that the server chooses new ones.
func WithoutAssignedAddresses(service object.Object) object.Object {
	service = service.Copy()
	if service.String("spec", "clusterIP") != "None" {
		service.Delete("spec", "clusterIP")
		service.Delete("spec", "clusterIPs")
	}
	service.Delete("spec", "healthCheckNodePort")
	for _, port := range service.MapsAt("spec", "ports") {
		delete(port, "nodePort")
	}
	return service
}

// WithContentOfDeleted returns the state that gives a live object the content of a deleted object of the same name. The live object
// keeps its identity, its status, and what the server has assigned to it.
func WithContentOfDeleted(deleted, live object.Object) (object.Object, error) {
	body := BodyForCreation(deleted)
	if old, current := body.String("spec", "clusterIP"), live.String("spec", "clusterIP"); live.GroupKind() == "Service" &&
		!slices.Contains([]string{old, current}, "") && !slices.Contains([]string{old, current}, "None") {
		body.Set(current, "spec", "clusterIP")
		body.Set(live.Get("spec", "clusterIPs"), "spec", "clusterIPs")
	}
	target, err := merge.BodyForReplace(live, body)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"uid", "creationTimestamp"} {
		target.Set(live.Get("metadata", key), "metadata", key)
	}
	if delete(target, "status"); live["status"] != nil {
		target["status"] = live["status"]
	}
	return target, nil
}
