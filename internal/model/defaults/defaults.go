// Package defaults gives an object of a built-in kind the form in which the API server stores it. The server's own
// code for that is in no library, so this knows the common defaults, and a test compares them with a real server's.
package defaults

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Server is what the defaults depend on.
type Server struct {
	// Stored is the object that the server holds, or nil for a creation.
	Stored object.Object
	// Minor returns the server's minor version. It is called only where a default came with a later Kubernetes.
	Minor func() int
}

// Fill sets, in place, the fields that the server fills in on every write. The object must have been through [Decode].
func (s Server) Fill(o object.Object) {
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
	structure, _ := schema.For(o.APIVersion(), o.Kind())
	s.fill(map[string]any(o), structure)
}

func (s Server) fill(value any, structure schema.Type) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			s.fill(item, structure.Item())
		}
	case map[string]any:
		if !structure.IsStruct() {
			return
		}
		for key, constant := range constants()[structure.Name()] {
			set(v, object.CopyValue(constant), key)
		}
		s.derive(structure.Name(), v)
		for key, field := range v {
			if items, isList := field.([]any); isList && len(items) == 0 { // Storage cannot tell an empty list from none.
				v[key] = nil
			}
			s.fill(field, structure.Field(key).Type)
		}
	}
}

// derive sets the defaults of a Go structure that depend on its other fields.
func (s Server) derive(structure string, o object.Object) {
	switch structure {
	case "Pod":
		fillPod(o)
	case "PodSpec":
		s.fillPodSpec(o)
	case "Container", "EphemeralContainer":
		set(o, pullPolicy(o.String("image")), "imagePullPolicy")
	case "ImageVolumeSource":
		set(o, pullPolicy(o.String("reference")), "pullPolicy")
	case "Volume":
		if len(o) == 1 {
			set(o, map[string]any{}, "emptyDir")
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
		set(o, []any{"Ingress"}, "policyTypes")
	case "Subject":
		if o["name"] != nil && o.Kind() != "ServiceAccount" { // A FlowSchema's subject has no name.
			set(o, rbacGroup, "apiGroup")
		}
	}
}

// set gives a field a value unless it has one.
func set(o object.Object, value any, path ...string) {
	if given := o.Get(path...); given == nil || given == "" {
		o.Set(value, path...)
	}
}

// setSince is set for a default that came with a minor version of Kubernetes. A feature gate can switch it off, so
// the stored object is the better evidence: the server fills in its defaults on every read too.
func (s Server) setSince(minor int, o object.Object, value any, path ...string) {
	if o.Get(path...) == nil && (s.Stored.Get(path...) != nil || s.Stored == nil && s.Minor() >= minor) {
		o.Set(value, path...)
	}
}

func setLabels(o object.Object, labels map[string]any, path ...string) {
	if len(labels) > 0 {
		set(o, object.CopyValue(labels), path...)
	}
}

// fillLimits takes a container's default limits from its maximum, and its default requests from those or from its minimum.
func fillLimits(item object.Object) {
	if item.String("type") != "Container" {
		return
	}
	for _, step := range [][2]string{{"max", "default"}, {"default", "defaultRequest"}, {"min", "defaultRequest"}} {
		for resource, quantity := range item.Map(step[0]) {
			set(item, quantity, step[1], resource)
		}
	}
}
