package assume

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// AssignControllerValues invents, in place, what a controller would assign to a previewed object: a Service's load
// balancer address, a claim's volume, or a Pod's node and IP. It reports whether it changed the object. nodes is called
// only for a Pod.
func AssignControllerValues(o object.Object, seed Seed, nodes func() []object.Object) bool {
	seed = seed.Derive(o.Ref().ID())
	switch kind := o.GroupKind(); {
	case AwaitsLoadBalancer(o):
		// Both fields are set, because some clouds give a load balancer an IP address and others a host name.
		ingress := map[string]any{"ip": seed.address(), "hostname": seed.word(10) + ".invalid"}
		if asked := o.String("spec", "loadBalancerIP"); asked != "" {
			ingress["ip"] = asked
		}
		o.Set([]any{ingress}, "status", "loadBalancer", "ingress")
	case kind == object.PersistentVolumeClaim && o.String("spec", "volumeName") == "":
		bind(o, seed)
	case kind == "Pod" && o.String("status", "podIP") == "":
		setRunning(o, Workload{Seed: seed, Nodes: nodes}.nodeFor(o, false), seed)
	default:
		return false
	}
	markSimulated(o, "status")
	return true
}

// AwaitsLoadBalancer reports whether an object is a LoadBalancer Service that has no external address yet.
func AwaitsLoadBalancer(o object.Object) bool {
	return o.GroupKind() == "Service" && o.String("spec", "type") == "LoadBalancer" && len(o.List("status", "loadBalancer", "ingress")) == 0
}

// setRunning sets a pod's node and status so that it appears to be running and ready.
func setRunning(pod, node object.Object, seed Seed) {
	pod.Set(node.Name(), "spec", "nodeName")
	hostIP := seed.Derive("host").address()
	for _, address := range node.MapsAt("status", "addresses") {
		if address["type"] == "InternalIP" {
			hostIP = address.String("address")
			break
		}
	}
	podIP := seed.address()
	if pod.Bool("spec", "hostNetwork") {
		podIP = hostIP
	}
	for field, ip := range map[string]string{"hostIP": hostIP, "podIP": podIP} {
		pod.Set(ip, "status", field)
		pod.Set([]any{map[string]any{"ip": ip}}, "status", field+"s")
	}
	pod.Set(startOf(pod), "status", "startTime")
	ready.SetReadyStatus(pod)
	for list, statuses := range map[string]string{"containers": "containerStatuses", "initContainers": "initContainerStatuses"} {
		pod.Delete("status", statuses)
		for _, container := range pod.MapsAt("spec", list) {
			status := containerStatus(pod, container, seed.Derive(container["name"]))
			if list == "initContainers" && container["restartPolicy"] != "Always" {
				setContainerCompleted(status, pod)
			}
			pod.Set(append(pod.List("status", statuses), map[string]any(status)), "status", statuses)
		}
	}
}

// startOf returns a pod's creationTimestamp, or a fixed time for a locally predicted Pod, which has none.
func startOf(pod object.Object) string {
	return cmp.Or(pod.String("metadata", "creationTimestamp"), "1970-01-01T00:00:00Z")
}

func containerStatus(pod, container object.Object, seed Seed) object.Object {
	return object.Object{
		"name": container["name"], "image": container["image"], "ready": true, "started": true, "restartCount": int64(0),
		"imageID": container.String("image") + "@sha256:" + string(seed.Derive("image")), "containerID": "assumed://" + string(seed),
		"state": map[string]any{"running": map[string]any{"startedAt": startOf(pod)}}, "lastState": map[string]any{},
	}
}

func setContainerCompleted(status, pod object.Object) {
	status["started"] = false
	status["state"] = map[string]any{"terminated": map[string]any{
		"exitCode": int64(0), "reason": "Completed", "startedAt": startOf(pod), "finishedAt": startOf(pod),
	}}
}

// setSucceeded changes a running pod's status so that all its containers have exited successfully.
func setSucceeded(pod object.Object) object.Object {
	pod.Set("Succeeded", "status", "phase")
	for _, status := range pod.MapsAt("status", "containerStatuses") {
		setContainerCompleted(status, pod)
		status["ready"] = false
	}
	for _, condition := range pod.MapsAt("status", "conditions") {
		if condition["type"] == "Ready" || condition["type"] == "ContainersReady" {
			condition["status"], condition["reason"] = "False", "PodCompleted"
		}
	}
	return pod
}
