package readonly

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// validate imitates a part of the server's validation. It covers the most common mistakes, and the rejections to which
// Hawser reacts with another write: a merge that leaves an old port or a mutually exclusive field beside the new value,
// and a change to an immutable field. stored is nil for a create.
func validate(stored, o object.Object) error {
	causes := invalidMetadata(stored, o)
	if fieldType, isBuiltin := schema.TypeOfKind(o.APIVersion(), o.Kind()); isBuiltin {
		causes = append(causes, invalidFields(map[string]any(o), fieldType, nil)...)
	}
	if stored != nil {
		causes = append(causes, invalidUpdate(stored, o)...)
	}
	if len(causes) > 0 {
		return apierrors.NewInvalid(kschema.GroupKind{Group: o.Ref().Group(), Kind: o.Kind()}, o.Name(), causes)
	}
	if stored == nil {
		return nil
	}
	return predict.CheckImmutableFields(withMutableSchedulingFields(stored, o), o)
}

// withMutableSchedulingFields returns the stored object with the scheduling fields of o's pod template, if it is a
// suspended Job that has never started. Kubernetes lets those fields change although a Job's template is otherwise
// immutable.
func withMutableSchedulingFields(stored, o object.Object) object.Object {
	if stored.GroupKind() != "Job.batch" || !stored.Bool("spec", "suspend") || stored.Get("status", "startTime") != nil {
		return stored
	}
	stored = stored.Copy()
	for _, path := range []object.Path{{"metadata"}, {"spec", "affinity"}, {"spec", "nodeSelector"}, {"spec", "tolerations"}} {
		path = append(object.Path{"spec", "template"}, path...)
		if stored.Delete(path...); o.Get(path...) != nil {
			stored.Set(o.Get(path...), path...)
		}
	}
	return stored
}

func invalidMetadata(stored, o object.Object) (causes field.ErrorList) {
	labels := map[string]string{}
	for key := range o.Map("metadata", "labels") {
		labels[key] = o.Label(key)
	}
	causes = metavalidation.ValidateLabels(labels, field.NewPath("metadata", "labels"))
	var complaints []string
	switch kind := o.GroupKind(); {
	case stored != nil:
	case o.Name() == "":
		return append(causes, field.Required(field.NewPath("metadata", "name"), "name or generateName is required"))
	case kind == object.Namespace || kind == "Service":
		complaints = validation.IsDNS1123Label(o.Name())
	case slices.Contains([]string{"", "apps", "batch"}, o.Ref().Group()) && kind != "Event" && kind != "PersistentVolume":
		complaints = validation.IsDNS1123Subdomain(o.Name())
	}
	for _, complaint := range complaints {
		causes = append(causes, field.Invalid(field.NewPath("metadata", "name"), o.Name(), complaint))
	}
	return causes
}

func invalidFields(value any, fieldType schema.Type, at *field.Path) (causes field.ErrorList) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			causes = append(causes, invalidFields(item, fieldType.ListItemType(), at.Index(i))...)
		}
	case map[string]any:
		if !fieldType.IsStruct() {
			return nil
		}
		causes = invalidStructure(fieldType.Name(), v, at)
		for key, item := range v {
			causes = append(causes, invalidFields(item, fieldType.Field(key).Type, at.Child(key))...)
		}
	}
	return causes
}

func invalidStructure(name string, o object.Object, at *field.Path) (causes field.ErrorList) {
	if name == "DaemonSetUpdateStrategy" { // For a DaemonSet, the server accepts rollingUpdate together with the type OnDelete.
		return nil
	}
	for _, member := range merge.ConflictingUnionMembers(name, o) {
		causes = append(causes, field.Forbidden(at.Child(member), "may not be specified together with its alternative"))
	}
	switch name {
	case "Container":
		if o["image"] == nil {
			causes = append(causes, field.Required(at.Child("image"), ""))
		}
		causes = append(causes, invalidPorts(o.MapsAt("ports"), false, at.Child("ports"))...)
	case "ServiceSpec":
		causes = append(causes, invalidPorts(o.MapsAt("ports"), len(o.List("ports")) > 1, at.Child("ports"))...)
	case "DeploymentSpec", "StatefulSetSpec", "DaemonSetSpec", "ReplicaSetSpec":
		if o["selector"] == nil {
			causes = append(causes, field.Required(at.Child("selector"), ""))
		}
		for key, label := range o.Map("selector", "matchLabels") {
			if labels := o.Map("template", "metadata", "labels"); labels[key] != label {
				at := at.Child("template", "metadata", "labels")
				return append(causes, field.Invalid(at, labels, "`selector` does not match template `labels`"))
			}
		}
	}
	return causes
}

func invalidPorts(ports []object.Object, needNames bool, at *field.Path) (causes field.ErrorList) {
	var names []any
	for i, port := range ports {
		switch name := port["name"]; {
		case name == nil && needNames:
			causes = append(causes, field.Required(at.Index(i).Child("name"), ""))
		case name != nil && slices.Contains(names, name):
			causes = append(causes, field.Duplicate(at.Index(i).Child("name"), name))
		}
		names = append(names, port["name"])
	}
	return causes
}

// invalidUpdate checks the restrictions on updates that [predict.CheckImmutableFields] does not cover.
func invalidUpdate(stored, o object.Object) field.ErrorList {
	forbid := func(path, reason string) field.ErrorList {
		return field.ErrorList{field.Forbidden(field.NewPath(path), reason)}
	}
	changes := func(path ...string) bool {
		return stored.Get(path...) != nil && !object.Equal(stored.Get(path...), o.Get(path...))
	}
	isGated := stored.Get("spec", "schedulingGates") != nil
	switch kind := o.GroupKind(); {
	case kind == "Pod" && !object.Equal(immutablePodSpec(stored, isGated), immutablePodSpec(o, isGated)):
		return forbid("spec", "pod updates may not change fields other than images, tolerations, deadlines and scheduling gates")
	case kind == object.PersistentVolumeClaim && changes("spec", "volumeName"):
		return forbid("spec.volumeName", "field is immutable")
	case kind == object.PersistentVolumeClaim && changes("spec", "resources") && stored.String("status", "phase") != "Bound":
		return forbid("spec", "spec is immutable after creation except resources.requests for bound claims")
	case kind == object.PersistentVolumeClaim && changes("spec", "resources") &&
		isSmaller(o.Get("spec", "resources", "requests", "storage"), stored):
		return forbid("spec.resources.requests.storage", "field can not be less than status.capacity")
	case kind == object.CRD && changes("spec", "scope"):
		return forbid("spec.scope", "field is immutable")
	case kind == "IngressClass.networking.k8s.io" && changes("spec", "controller"):
		return forbid("spec.controller", "field is immutable")
	}
	return nil
}

func isSmaller(request any, claim object.Object) bool {
	wanted, _ := resource.ParseQuantity(fmt.Sprint(request)) // Decoding has already validated both quantities.
	capacity, _ := resource.ParseQuantity(claim.String("status", "capacity", "storage"))
	return wanted.Cmp(capacity) < 0
}

// immutablePodSpec returns a Pod's spec without the fields that an update may change.
func immutablePodSpec(pod object.Object, isGated bool) object.Object {
	spec := object.Object(pod.Map("spec")).Copy()
	mutable := []string{"activeDeadlineSeconds", "tolerations", "schedulingGates"}
	if isGated {
		mutable = append(mutable, "nodeSelector", "affinity")
	}
	for _, key := range mutable {
		delete(spec, key)
	}
	for _, container := range slices.Concat(spec.MapsAt("containers"), spec.MapsAt("initContainers")) {
		delete(container, "image")
	}
	return spec
}
