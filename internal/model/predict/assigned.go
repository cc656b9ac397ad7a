package predict

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// RemoveAllocatedAddresses removes a Service's previously allocated cluster IPs and node ports before it is sent in a
// dry run, and returns a function that restores them in the response. An earlier dry run may have allocated values that
// the server would reject in a request.
func RemoveAllocatedAddresses(service, before object.Object) (putBack func(answer object.Object)) {
	if service.GroupKind() != "Service" {
		return func(object.Object) {}
	}
	dropForType(service, before)
	held := map[string]any{}
	ports := map[int]any{}
	for _, key := range []string{"clusterIP", "clusterIPs", "healthCheckNodePort"} {
		if value := service.Get("spec", key); value != nil && object.Equal(value, before.Get("spec", key)) &&
			service.String("spec", "clusterIP") != "None" {
			held[key] = value
			service.Delete("spec", key)
		}
	}
	for i, port := range service.MapsAt("spec", "ports") {
		sameNodePort := func(old object.Object) bool { return old["nodePort"] == port["nodePort"] }
		if slices.ContainsFunc(before.MapsAt("spec", "ports"), sameNodePort) {
			ports[i] = port["nodePort"]
			delete(port, "nodePort")
		}
	}
	return func(answer object.Object) {
		for key, value := range held {
			if answer.Get("spec", key) != nil { // The Service's new type may not have this field.
				answer.Set(value, "spec", key)
			}
		}
		for i, port := range answer.MapsAt("spec", "ports") {
			if port["nodePort"] != nil && ports[i] != nil {
				port["nodePort"] = ports[i]
			}
		}
	}
}

// dropForType removes the fields that belong only to a Service's previous type, if the update did not change them. The
// API server does the same when the type changes.
func dropForType(service, before object.Object) {
	for key, types := range map[string]string{
		"externalTrafficPolicy":         "NodePort LoadBalancer",
		"allocateLoadBalancerNodePorts": "LoadBalancer",
		"loadBalancerClass":             "LoadBalancer",
		"ipFamilies":                    "ClusterIP NodePort LoadBalancer",
		"ipFamilyPolicy":                "ClusterIP NodePort LoadBalancer",
	} {
		changes := service.String("spec", "type") != before.String("spec", "type")
		if changes && !strings.Contains(types, service.String("spec", "type")) &&
			object.Equal(service.Get("spec", key), before.Get("spec", key)) {
			service.Delete("spec", key)
		}
	}
}

// SetCRDDefaults fills in the defaults that the server sets on a CRD. For other kinds a dry run under another name gives
// the defaults, but a CRD's name is fixed by its content.
func SetCRDDefaults(crd object.Object) {
	kind := crd.String("spec", "names", "kind")
	defaults := map[string]string{
		"spec.names.singular":      strings.ToLower(kind),
		"spec.names.listKind":      kind + "List",
		"spec.conversion.strategy": "None",
	}
	for path, value := range defaults {
		if steps := strings.Split(path, "."); crd.Get(steps...) == nil {
			crd.Set(value, steps...)
		}
	}
}
