package defaults

import (
	"math"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// pullPolicy returns the default imagePullPolicy: Always for the tag "latest" or an image with neither tag nor digest,
// and otherwise IfNotPresent.
func pullPolicy(image string) string {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || image != "" && !hasTag && !hasDigest {
		return "Always"
	}
	return "IfNotPresent"
}

func containersOf(podSpec object.Object) []object.Object {
	return slices.Concat(podSpec.MapsAt("initContainers"), podSpec.MapsAt("containers"))
}

func (s SimulatedServer) fillPodSpec(spec object.Object) {
	if spec["serviceAccount"] != nil {
		setIfUnset(spec, spec["serviceAccount"], "serviceAccountName")
	}
	if spec["serviceAccountName"] != nil {
		spec["serviceAccount"] = spec["serviceAccountName"]
	}
	// Since Kubernetes 1.28, hostPort is defaulted only in Pods, and no longer in pod templates.
	if spec.Bool("hostNetwork") && s.MinorVersion() < 28 {
		fillHostPorts(spec)
	}
}

func fillHostPorts(podSpec object.Object) {
	for _, container := range containersOf(podSpec) {
		for _, port := range container.MapsAt("ports") {
			setIfUnset(port, port["containerPort"], "hostPort")
		}
	}
}

func fillPod(pod object.Object) {
	setIfUnset(pod, true, "spec", "enableServiceLinks")
	for _, container := range containersOf(pod.Map("spec")) {
		for resource, limit := range container.Map("resources", "limits") {
			setIfUnset(container, limit, "resources", "requests", resource)
		}
	}
	if pod.Bool("spec", "hostNetwork") {
		fillHostPorts(pod.Map("spec"))
	}
}

func fillRollingUpdate(strategy object.Object, maxSurge, maxUnavailable any) {
	if setIfUnset(strategy, "RollingUpdate", "type"); strategy["type"] == "RollingUpdate" {
		setIfUnset(strategy, maxSurge, "rollingUpdate", "maxSurge")
		setIfUnset(strategy, maxUnavailable, "rollingUpdate", "maxUnavailable")
	}
}

func (s SimulatedServer) fillStatefulSet(o object.Object) {
	strategy := object.Object(o.Map("spec", "updateStrategy"))
	if strategy["type"] == nil {
		strategy["type"] = "RollingUpdate"
		setIfUnset(strategy, map[string]any{}, "rollingUpdate")
	}
	if strategy["type"] == "RollingUpdate" && strategy["rollingUpdate"] != nil {
		setIfUnset(strategy, int64(0), "rollingUpdate", "partition")
	}
	s.setSince(27, o, "Retain", "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	s.setSince(27, o, "Retain", "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
}

// fillJob sets the defaults of a Job. The job template in a CronJob does not get these defaults.
func (s SimulatedServer) fillJob(job object.Object) {
	spec := object.Object(job.Map("spec"))
	if spec["parallelism"] == nil {
		setIfUnset(spec, int64(1), "completions")
	}
	if spec["backoffLimitPerIndex"] != nil {
		setIfUnset(spec, int64(math.MaxInt32), "backoffLimit")
	}
	for key, value := range (fields{"parallelism": int64(1), "backoffLimit": int64(6), "completionMode": "NonIndexed", "suspend": false}) {
		setIfUnset(spec, value, key)
	}
	for _, rule := range spec.MapsAt("podFailurePolicy", "rules") {
		for _, pattern := range rule.MapsAt("onPodConditions") {
			setIfUnset(pattern, "True", "status")
		}
	}
	if spec["podFailurePolicy"] != nil {
		s.setSince(29, job, "Failed", "spec", "podReplacementPolicy")
	}
	s.setSince(29, job, "TerminatingOrFailed", "spec", "podReplacementPolicy")
	s.setSince(29, job, false, "spec", "manualSelector")
	setLabels(job, spec.Map("template", "metadata", "labels"), "metadata", "labels")
}

func fillAutoscaler(o object.Object) {
	const cpuUtilization = int64(80)
	if o.APIVersion() == "autoscaling/v1" {
		if o.Annotation("autoscaling.alpha.kubernetes.io/metrics") == "" {
			setIfUnset(o, cpuUtilization, "spec", "targetCPUUtilizationPercentage")
		}
		return
	}
	cpu := fields{"name": "cpu", "target": fields{"type": "Utilization", "averageUtilization": cpuUtilization}}
	setIfUnset(o, []any{fields{"type": "Resource", "resource": cpu}}, "spec", "metrics")
	if behavior := object.Object(o.Map("spec", "behavior")); behavior != nil {
		policy := func(unit string, value int64) any {
			return fields{"type": unit, "value": value, "periodSeconds": int64(15)}
		}
		setIfUnset(behavior, int64(0), "scaleUp", "stabilizationWindowSeconds")
		setIfUnset(behavior, "Max", "scaleUp", "selectPolicy")
		setIfUnset(behavior, []any{policy("Pods", 4), policy("Percent", 100)}, "scaleUp", "policies")
		setIfUnset(behavior, "Max", "scaleDown", "selectPolicy")
		setIfUnset(behavior, []any{policy("Percent", 100)}, "scaleDown", "policies")
	}
}
