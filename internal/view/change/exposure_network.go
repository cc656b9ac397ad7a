package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func exposedByService(service, earlier object.Object) (found []exposed) {
	serviceType, earlierType := service.String("spec", "type"), earlier.String("spec", "type")
	// A LoadBalancer Service has node ports too, unless allocateLoadBalancerNodePorts is false.
	hadNodePorts := earlierType == "NodePort" ||
		earlierType == "LoadBalancer" && earlier.Get("spec", "allocateLoadBalancerNodePorts") != false
	switch {
	case serviceType == "LoadBalancer" && earlierType != "LoadBalancer":
		found = append(found, exposed{exposureType: "loadBalancer"})
	case serviceType == "NodePort" && !hadNodePorts:
		found = append(found, exposed{exposureType: "nodePort"})
	case serviceType == "LoadBalancer" || serviceType == "NodePort" || hasExternalIPs(earlier) && hasExternalIPs(service):
		for _, path := range itemPaths(service, "spec", "ports") {
			describe := func(o object.Object) string { return describePort(o.Map(path...)) }
			found = append(found, exposed{"port", describe(service), describe})
		}
	}
	if earlierType == "LoadBalancer" && serviceType == earlierType && len(service.List("spec", "loadBalancerSourceRanges")) == 0 {
		found = append(found, exposed{exposureType: "anySource"})
	}
	found = append(found, nodePortsOfKeptPorts(service, earlier)...)
	for _, path := range itemPaths(service, "spec", "externalIPs") {
		found = append(found, exposedAt("externalIP", service, path...))
	}
	return found
}

// nodePortsOfKeptPorts returns the node port numbers of the Service ports that already had a node port. It skips new
// node ports, because the server picks their numbers.
func nodePortsOfKeptPorts(service, earlier object.Object) (found []exposed) {
	for _, path := range itemPaths(service, "spec", "ports") {
		hadOne := func(port object.Object) bool {
			return port["nodePort"] != nil && describePort(port) == describePort(service.Map(path...))
		}
		if service.Get(path.Child("nodePort")...) != nil && slices.ContainsFunc(earlier.MapsAt("spec", "ports"), hadOne) {
			found = append(found, exposedAt("nodePortNumber", service, path.Child("nodePort")...))
		}
	}
	return found
}

func hasExternalIPs(service object.Object) bool { return len(service.List("spec", "externalIPs")) > 0 }

func describePort(port object.Object) string {
	if port["port"] == nil {
		return ""
	}
	return fmt.Sprintf("%v/%s", port["port"], cmp.Or(port.String("protocol"), "TCP"))
}

func exposedByIngress(ingress object.Object) (found []exposed) {
	if ingress.Get("spec", "defaultBackend") != nil {
		found = append(found, exposed{exposureType: "anyHost"})
	}
	for _, path := range itemPaths(ingress, "spec", "rules") {
		if host := exposedAt("host", ingress, path.Child("host")...); host.identity != "" {
			found = append(found, host)
		} else {
			found = append(found, exposed{exposureType: "anyHost"})
		}
	}
	return found
}

func exposedByRoute(route object.Object) []exposed {
	if route.String("spec", "host") == "" {
		return []exposed{{exposureType: "generatedHost"}}
	}
	return []exposed{exposedAt("host", route, "spec", "host")}
}

func exposedByGatewayRoute(route object.Object) (found []exposed) {
	for _, path := range itemPaths(route, "spec", "hostnames") {
		found = append(found, exposedAt("host", route, path...))
	}
	if found == nil {
		return []exposed{{exposureType: "gatewayHosts"}}
	}
	return found
}
