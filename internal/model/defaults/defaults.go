// Package defaults applies the API server's defaulting to objects of built-in kinds, for previews that may not send a
// dry run. The server's own code is not available as a library, so this package implements the common defaults, and a
// test compares them with a real server.
package defaults

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// SimulatedServer simulates the API server's defaulting for one write. Its fields are the facts that the defaults
// depend on.
type SimulatedServer struct {
	// Stored is the existing object, or nil for a creation.
	Stored object.Object
	// MinorVersion returns the server's Kubernetes minor version. It is called only for defaults that depend on the
	// version.
	MinorVersion func() int
}

// SetDefaults sets, in place, the defaults that the server sets on every write. The object must come from
// [Server.RoundTripGoType].
func (s SimulatedServer) SetDefaults(o object.Object) {
	switch o.GroupKind() {
	case object.CRD:
		fillCRD(o)
	case "APIService.apiregistration.k8s.io":
		fillAPIService(o)
	case "Job.batch":
		s.fillJob(o)
	case "StatefulSet.apps":
		s.fillStatefulSet(o)
	case "Service":
		fillService(o)
	case "CSIDriver.storage.k8s.io":
		s.setSince(27, o, false, "spec", "seLinuxMount")
	case "HorizontalPodAutoscaler.autoscaling":
		fillAutoscaler(o)
	}
	fieldType, _ := schema.TypeOfKind(o.APIVersion(), o.Kind())
	s.fill(map[string]any(o), fieldType)
}

func (s SimulatedServer) fill(value any, fieldType schema.Type) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			s.fill(item, fieldType.ListItemType())
		}
	case map[string]any:
		if !fieldType.IsStruct() {
			return
		}
		for key, constant := range constants()[fieldType.Name()] {
			setIfUnset(v, object.CopyValue(constant), key)
		}
		s.setDependentDefaults(fieldType.Name(), v)
		for key, field := range v {
			// The server's storage does not distinguish an empty list from a missing one.
			if items, isList := field.([]any); isList && len(items) == 0 {
				v[key] = nil
			}
			s.fill(field, fieldType.Field(key).Type)
		}
	}
}

// setDependentDefaults sets the defaults that depend on other fields of the same struct, given the name of its
// Kubernetes Go type.
func (s SimulatedServer) setDependentDefaults(structure string, o object.Object) {
	switch structure {
	case "Pod":
		fillPod(o)
	case "PodSpec":
		s.fillPodSpec(o)
	case "Container", "EphemeralContainer":
		setIfUnset(o, pullPolicy(o.String("image")), "imagePullPolicy")
	case "ImageVolumeSource":
		setIfUnset(o, pullPolicy(o.String("reference")), "pullPolicy")
	case "Volume":
		if len(o) == 1 {
			setIfUnset(o, map[string]any{}, "emptyDir")
		}
	case "DeploymentStrategy":
		fillRollingUpdate(o, "25%", "25%")
	case "DaemonSetUpdateStrategy":
		fillRollingUpdate(o, int64(0), int64(1))
	case "ReplicationController":
		setLabels(o, o.Map("spec", "template", "metadata", "labels"), "spec", "selector")
		setLabels(o, o.Map("spec", "template", "metadata", "labels"), "metadata", "labels")
	case "Namespace":
		o.Set(o.Name(), "metadata", "labels", "kubernetes.io/metadata.name")
	case "LimitRangeItem":
		fillLimits(o)
	case "NetworkPolicySpec":
		if o["policyTypes"] == nil && o["egress"] != nil {
			o["policyTypes"] = []any{"Ingress", "Egress"}
		}
		setIfUnset(o, []any{"Ingress"}, "policyTypes")
	case "Subject":
		// A FlowSchema has a Subject type too, which has no name and gets no apiGroup.
		if o["name"] != nil && o.Kind() != "ServiceAccount" {
			setIfUnset(o, rbacGroup, "apiGroup")
		}
	}
}

// setIfUnset sets a field if it is missing or an empty string.
func setIfUnset(o object.Object, value any, path ...string) {
	if given := o.Get(path...); given == nil || given == "" {
		o.Set(value, path...)
	}
}

// setSince sets a default that was introduced in the given Kubernetes minor version. A feature gate can disable it, so
// for an update the stored object decides: the server also applies its defaults on every read.
func (s SimulatedServer) setSince(minor int, o object.Object, value any, path ...string) {
	if o.Get(path...) == nil && (s.Stored.Get(path...) != nil || s.Stored == nil && s.MinorVersion() >= minor) {
		o.Set(value, path...)
	}
}

func setLabels(o object.Object, labels map[string]any, path ...string) {
	if len(labels) > 0 {
		setIfUnset(o, object.CopyValue(labels), path...)
	}
}

// fillLimits sets the defaults of a LimitRange item for containers: default limits come from max, and default requests
// from the default limits or from min.
func fillLimits(item object.Object) {
	if item.String("type") != "Container" {
		return
	}
	for _, step := range [][2]string{{"max", "default"}, {"default", "defaultRequest"}, {"min", "defaultRequest"}} {
		for resource, quantity := range item.Map(step[0]) {
			setIfUnset(item, quantity, step[1], resource)
		}
	}
}
