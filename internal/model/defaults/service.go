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

func (s service) isBalanced() bool   { return s.String("type") == "LoadBalancer" }
func (s service) hasAddress() bool   { return s.Object != nil && s.String("type") != "ExternalName" }
func (s service) hasNodePorts() bool { return s.String("type") == "NodePort" || s.isBalanced() }

func (s service) isExternal() bool {
	return s.hasNodePorts() || s.String("type") == "ClusterIP" && s.Get("externalIPs") != nil
}

func (s service) hasHealthCheck() bool {
	return s.isBalanced() && s.String("externalTrafficPolicy") == "Local"
}

func fillService(o object.Object) {
	spec := serviceOf(o)
	set(spec.Object, "ClusterIP", "type")
	if set(spec.Object, "None", "sessionAffinity"); spec.String("sessionAffinity") == "None" {
		spec.Delete("sessionAffinityConfig")
	} else {
		set(spec.Object, int64(10800), "sessionAffinityConfig", "clientIP", "timeoutSeconds")
	}
	for _, port := range spec.Objects("ports") {
		if port["targetPort"] == int64(0) {
			delete(port, "targetPort")
		}
		set(port, port["port"], "targetPort")
	}
	if spec.isExternal() {
		set(spec.Object, "Cluster", "externalTrafficPolicy")
	}
	if spec.hasAddress() {
		set(spec.Object, "Cluster", "internalTrafficPolicy")
	}
	if spec.isBalanced() {
		set(spec.Object, true, "allocateLoadBalancerNodePorts")
	}
}

// allocate sets a Service's cluster IPs and node ports. It keeps the stored values, and invents any that are missing.
func allocate(o, stored object.Object) {
	spec, old := serviceOf(o), serviceOf(stored)
	spec.releaseForType(old)
	if spec.hasAddress() {
		spec.allocateAddress(old, o.Ref())
	}
	for _, port := range spec.Objects("ports") {
		sameName := func(other object.Object) bool { return other["name"] == port["name"] && other["nodePort"] != nil }
		if i := slices.IndexFunc(old.Objects("ports"), sameName); i >= 0 && spec.hasNodePorts() {
			set(port, old.Objects("ports")[i]["nodePort"], "nodePort")
		} else if spec.hasNodePorts() && spec.Get("allocateLoadBalancerNodePorts") != false {
			set(port, madeUpPort(o.Ref(), port["port"]), "nodePort")
		}
	}
	if spec.hasHealthCheck() {
		keep(spec.Object, old.Object, "healthCheckNodePort")
		set(spec.Object, madeUpPort(o.Ref(), "health"), "healthCheckNodePort")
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
	release(service.hasAddress, "clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy")
	release(service.isExternal, "externalTrafficPolicy")
	release(service.isBalanced, "allocateLoadBalancerNodePorts", "loadBalancerClass")
	release(service.hasHealthCheck, "healthCheckNodePort")
	if old.hasNodePorts() && !s.hasNodePorts() {
		for _, port := range s.Objects("ports") {
			delete(port, "nodePort")
		}
	}
}

func (s service) allocateAddress(old service, ref object.Ref) {
	if addresses := s.List("clusterIPs"); len(addresses) > 0 {
		set(s.Object, addresses[0], "clusterIP")
	}
	for _, key := range []string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"} {
		keep(s.Object, old.Object, key)
	}
	sum := crc32.ChecksumIEEE([]byte(ref.ID()))
	// 198.18.0.0/15 is reserved for benchmarks, so the invented address is not a real one.
	set(s.Object, fmt.Sprintf("198.18.%d.%d", byte(sum>>8), byte(sum)), "clusterIP")
	if s.Get("clusterIPs", "0") != s.Get("clusterIP") {
		s.Set([]any{s.Get("clusterIP")}, "clusterIPs")
	}
	if s.String("clusterIP") == "None" && s.Get("selector") == nil {
		set(s.Object, "RequireDualStack", "ipFamilyPolicy")
		set(s.Object, []any{"IPv4", "IPv6"}, "ipFamilies")
	}
	set(s.Object, "SingleStack", "ipFamilyPolicy")
	set(s.Object, []any{"IPv4"}, "ipFamilies")
}

// madeUpPort invents a port in the default node port range. It is the same in every preview.
func madeUpPort(ref object.Ref, port any) int64 {
	const first, count = 30000, 2768
	return first + int64(crc32.ChecksumIEEE(fmt.Append(nil, ref.ID(), port))%count)
}
