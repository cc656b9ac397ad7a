package defaults

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// service wraps the spec of a Service.
type service struct{ object.Object }

func serviceOf(o object.Object) service { return service{o.Map("spec")} }

func (s service) isLoadBalancer() bool { return s.String("type") == "LoadBalancer" }
func (s service) hasClusterIP() bool   { return s.Object != nil && s.String("type") != "ExternalName" }
func (s service) hasNodePorts() bool   { return s.String("type") == "NodePort" || s.isLoadBalancer() }

func (s service) isExternal() bool {
	return s.hasNodePorts() || s.String("type") == "ClusterIP" && s.Get("externalIPs") != nil
}

func (s service) hasHealthCheck() bool {
	return s.isLoadBalancer() && s.String("externalTrafficPolicy") == "Local"
}

func fillService(o object.Object) {
	spec := serviceOf(o)
	setIfUnset(spec.Object, "ClusterIP", "type")
	if setIfUnset(spec.Object, "None", "sessionAffinity"); spec.String("sessionAffinity") == "None" {
		spec.Delete("sessionAffinityConfig")
	} else {
		setIfUnset(spec.Object, int64(10800), "sessionAffinityConfig", "clientIP", "timeoutSeconds")
	}
	for _, port := range spec.MapsAt("ports") {
		if port["targetPort"] == int64(0) {
			delete(port, "targetPort")
		}
		setIfUnset(port, port["port"], "targetPort")
	}
	if spec.isExternal() {
		setIfUnset(spec.Object, "Cluster", "externalTrafficPolicy")
	}
	if spec.hasClusterIP() {
		setIfUnset(spec.Object, "Cluster", "internalTrafficPolicy")
	}
	if spec.isLoadBalancer() {
		setIfUnset(spec.Object, true, "allocateLoadBalancerNodePorts")
	}
}

// allocate sets a Service's cluster IPs and node ports. It keeps the stored values, and invents any that are missing.
func allocate(o, stored object.Object) {
	spec, old := serviceOf(o), serviceOf(stored)
	spec.releaseForType(old)
	if spec.hasClusterIP() {
		spec.allocateAddress(old, o.Ref())
	}
	for _, port := range spec.MapsAt("ports") {
		sameName := func(other object.Object) bool { return other["name"] == port["name"] && other["nodePort"] != nil }
		if i := slices.IndexFunc(old.MapsAt("ports"), sameName); i >= 0 && spec.hasNodePorts() {
			setIfUnset(port, old.MapsAt("ports")[i]["nodePort"], "nodePort")
		} else if spec.hasNodePorts() && spec.Get("allocateLoadBalancerNodePorts") != false {
			setIfUnset(port, inventedNodePort(o.Ref(), port["port"]), "nodePort")
		}
	}
	if spec.hasHealthCheck() {
		keepStored(spec.Object, old.Object, "healthCheckNodePort")
		setIfUnset(spec.Object, inventedNodePort(o.Ref(), "health"), "healthCheckNodePort")
	}
}

// releaseForType removes the fields that apply only to the Service's previous type, unless the write changes them too.
func (s service) releaseForType(old service) {
	release := func(has func(service) bool, keys ...string) {
		for _, key := range keys {
			if has(old) && !has(s) && object.Equal(s.Get(key), old.Get(key)) {
				s.Delete(key)
			}
		}
	}
	release(service.hasClusterIP, "clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy")
	release(service.isExternal, "externalTrafficPolicy")
	release(service.isLoadBalancer, "allocateLoadBalancerNodePorts", "loadBalancerClass")
	release(service.hasHealthCheck, "healthCheckNodePort")
	if old.hasNodePorts() && !s.hasNodePorts() {
		for _, port := range s.MapsAt("ports") {
			delete(port, "nodePort")
		}
	}
}

func (s service) allocateAddress(old service, ref object.Ref) {
	if addresses := s.List("clusterIPs"); len(addresses) > 0 {
		setIfUnset(s.Object, addresses[0], "clusterIP")
	}
	for _, key := range []string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"} {
		keepStored(s.Object, old.Object, key)
	}
	sum := crc32.ChecksumIEEE([]byte(ref.ID()))
	// 198.18.0.0/15 is reserved for benchmarks, so the invented address is not a real one.
	setIfUnset(s.Object, fmt.Sprintf("198.18.%d.%d", byte(sum>>8), byte(sum)), "clusterIP")
	if s.Get("clusterIPs", "0") != s.Get("clusterIP") {
		s.Set([]any{s.Get("clusterIP")}, "clusterIPs")
	}
	if s.String("clusterIP") == "None" && s.Get("selector") == nil {
		setIfUnset(s.Object, "RequireDualStack", "ipFamilyPolicy")
		setIfUnset(s.Object, []any{"IPv4", "IPv6"}, "ipFamilies")
	}
	setIfUnset(s.Object, "SingleStack", "ipFamilyPolicy")
	setIfUnset(s.Object, []any{"IPv4"}, "ipFamilies")
}

// inventedNodePort invents a port in the default node port range. It is the same in every preview.
func inventedNodePort(ref object.Ref, port any) int64 {
	const first, count = 30000, 2768
	return first + int64(crc32.ChecksumIEEE(fmt.Append(nil, ref.ID(), port))%count)
}
