package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func serviceOpenings(service, earlier object.Object) (found []opening) {
	serviceType, earlierType := service.String("spec", "type"), earlier.String("spec", "type")
	// A LoadBalancer Service has node ports too, unless allocateLoadBalancerNodePorts is false.
	hadNodePorts := earlierType == "NodePort" ||
		earlierType == "LoadBalancer" && earlier.Get("spec", "allocateLoadBalancerNodePorts") != false
	switch {
	case serviceType == "LoadBalancer" && earlierType != "LoadBalancer":
		found = append(found, opening{exposureType: "loadBalancer"})
	case serviceType == "NodePort" && !hadNodePorts:
		found = append(found, opening{exposureType: "nodePort"})
	case serviceType == "LoadBalancer" || serviceType == "NodePort" || hasExternalIPs(earlier) && hasExternalIPs(service):
		for _, path := range itemPaths(service, "spec", "ports") {
			describe := func(o object.Object) string { return describePort(o.Map(path...)) }
			found = append(found, opening{"port", describe(service), describe})
		}
	}
	if earlierType == "LoadBalancer" && serviceType == earlierType && len(service.List("spec", "loadBalancerSourceRanges")) == 0 {
		found = append(found, opening{exposureType: "anySource"})
	}
	found = append(found, nodePortsOfKeptPorts(service, earlier)...)
	for _, path := range itemPaths(service, "spec", "externalIPs") {
		found = append(found, openingAt("externalIP", service, path...))
	}
	return found
}

// nodePortsOfKeptPorts returns the node port numbers of the Service ports that already had a node port. It skips new
// node ports, because the server picks their numbers.
func nodePortsOfKeptPorts(service, earlier object.Object) (found []opening) {
	for _, path := range itemPaths(service, "spec", "ports") {
		hadOne := func(port object.Object) bool {
			return port["nodePort"] != nil && describePort(port) == describePort(service.Map(path...))
		}
		if service.Get(path.Child("nodePort")...) != nil && slices.ContainsFunc(earlier.Objects("spec", "ports"), hadOne) {
			found = append(found, openingAt("nodePortNumber", service, path.Child("nodePort")...))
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

func ingressOpenings(ingress object.Object) (found []opening) {
	if ingress.Get("spec", "defaultBackend") != nil {
		found = append(found, opening{exposureType: "anyHost"})
	}
	for _, path := range itemPaths(ingress, "spec", "rules") {
		if host := openingAt("host", ingress, path.Child("host")...); host.identity != "" {
			found = append(found, host)
		} else {
			found = append(found, opening{exposureType: "anyHost"})
		}
	}
	return found
}

func routeOpenings(route object.Object) []opening {
	if route.String("spec", "host") == "" {
		return []opening{{exposureType: "generatedHost"}}
	}
	return []opening{openingAt("host", route, "spec", "host")}
}

func gatewayRouteOpenings(route object.Object) (found []opening) {
	for _, path := range itemPaths(route, "spec", "hostnames") {
		found = append(found, openingAt("host", route, path...))
	}
	if found == nil {
		return []opening{{exposureType: "gatewayHosts"}}
	}
	return found
}
