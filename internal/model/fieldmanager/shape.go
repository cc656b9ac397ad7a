package fieldmanager

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// The Go struct tags of built-in kinds describe strategic merge. These tables list the fields that server-side apply
// treats differently. A test checks them against client-go's schema, which is too slow to load in every task.
var (
	// atomicStructs are the Go types that server-side apply replaces whole, and does not merge field by field.
	atomicStructs = []string{
		"ConfigMapKeySelector", "EvictionResponder", "FileKeySelector", "LabelSelector", "LocalObjectReference", "MatchResources",
		"NodeSelector", "ObjectFieldSelector", "ObjectReference", "OwnerReference", "ParamKind", "ParamRef", "ResourceFieldSelector",
		"RoleRef", "ScopeSelector", "SecretKeySelector", "SecretReference", "ServiceBackendPort", "TypedLocalObjectReference", "Variable",
	}
	// atomicMaps are the map fields that server-side apply replaces whole, and does not merge key by key.
	atomicMaps = []string{"PodSpec.nodeSelector", "ReplicationControllerSpec.selector", "Scheduling.nodeSelector", "ServiceSpec.selector"}
	// listKeys gives the fields that identify an item of each list. An empty string means that the list is a set of
	// scalars.
	listKeys = []struct{ list, keys string }{
		{"Container.ports", "containerPort protocol"},
		{"EphemeralContainer.ports", "containerPort protocol"},
		{"ServiceSpec.ports", "port protocol"},
		{"PodSpec.topologySpreadConstraints", "topologyKey whenUnsatisfiable"},
		{"ResourceRequirements.claims", "name"},
		{"CSIDriverSpec.volumeLifecycleModes", ""},
		{"NodePodPreemptionPolicy.disableResizePreemption", ""},
		{"ValidatingAdmissionPolicyBindingSpec.validationActions", ""},
		{"VolumeMount.bindMountOptions", ""},
	}
)

// shape is the schema that decides how server-side apply merges one value: a built-in Go type, a CRD's schema, or
// neither.
type shape struct {
	builtin schema.StructField
	name    string // for a built-in kind, the Go type and the field, as in "PodSpec.nodeSelector"
	custom  schema.CRDSchema
}

func (s shape) field(key string) shape {
	if field := s.builtin.Field(key); field.IsKnown() {
		return shape{builtin: field, name: s.builtin.Name() + "." + key}
	}
	return shape{custom: s.custom.Field(key)}
}

func (s shape) item() shape {
	return shape{builtin: schema.StructField{Type: s.builtin.ListItemType()}, custom: s.custom.ListItemSchema()}
}

// declares reports whether a key is a field that the schema declares, as opposed to an arbitrary key of a map such as
// labels.
func (s shape) declares(key string) bool {
	return s.builtin.IsStruct() || s.custom.RawSchema().Map("properties", key) != nil
}

func (s shape) isAtomicMapping() bool {
	switch s.name {
	case "PersistentVolumeSpec.claimRef":
		return false
	case "HorizontalPodAutoscalerSpec.scaleTargetRef":
		// The field is atomic in autoscaling/v1, but not in v2.
		return strings.HasSuffix(reflect.TypeOf(s.builtin.New()).Elem().PkgPath(), "/v1")
	}
	return slices.Contains(atomicStructs, s.builtin.Name()) || slices.Contains(atomicMaps, s.name) ||
		s.custom.RawSchema().String("x-kubernetes-map-type") == "atomic"
}

// keys returns the fields that identify an item of a list. merges is false for an atomic list, which is replaced whole.
func (s shape) keys() (keys []string, merges bool) {
	for _, row := range listKeys {
		if row.list == s.name {
			return strings.Fields(row.keys), true
		}
	}
	if s.builtin.IsMergingList() {
		return strings.Fields(s.builtin.MergeKey()), true
	}
	for _, key := range s.custom.RawSchema().List("x-kubernetes-list-map-keys") {
		keys = append(keys, fmt.Sprint(key))
	}
	return keys, slices.Contains([]string{"map", "set"}, s.custom.RawSchema().String("x-kubernetes-list-type"))
}

// part is a field of a mapping or an item of a list.
type part struct {
	element fieldpath.PathElement
	id      string
	value   any
	shape   shape
	// declared is true for a field that the schema declares. managedFields lists such a field only through the fields
	// inside it.
	declared bool
}

// split splits a mapping into its fields, or a list into its items. merges is false for a value that is replaced whole:
// a scalar, or an atomic mapping or list.
func (s shape) split(whole any) (parts []part, merges bool) {
	switch v := whole.(type) {
	case map[string]any:
		if s.isAtomicMapping() {
			return nil, false
		}
		for key, field := range v {
			parts = append(parts, part{fieldpath.FieldNameElement(key), key, field, s.field(key), s.declares(key)})
		}
		return parts, true
	case []any:
		keys, merges := s.keys()
		if !merges {
			return nil, false
		}
		for _, item := range v {
			element := s.item().identify(item, keys)
			parts = append(parts, part{element: element, id: element.String(), value: item, shape: s.item()})
		}
		return parts, true
	}
	return nil, false
}

func (s shape) identify(item any, keys []string) fieldpath.PathElement {
	if len(keys) == 0 {
		return fieldpath.ValueElement(value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	var identity value.FieldList
	for _, key := range keys {
		given := fields[key]
		if given == nil && s.builtin.IsKnown() && key == "protocol" {
			given = "TCP"
		} else if given == nil {
			given = s.custom.Field(key).RawSchema()["default"]
		}
		if given != nil {
			identity = append(identity, value.Field{Name: key, Value: value.NewValueInterface(given)})
		}
	}
	slices.SortFunc(identity, func(a, b value.Field) int { return cmp.Compare(a.Name, b.Name) })
	return fieldpath.PathElement{Key: &identity}
}

// joinParts builds a list from parts if whole is a list, and otherwise a mapping.
func joinParts(whole any, parts []part) any {
	if _, isList := whole.([]any); isList {
		items := make([]any, len(parts))
		for i, p := range parts {
			items[i] = p.value
		}
		return items
	}
	fields := make(map[string]any, len(parts))
	for _, p := range parts {
		fields[p.id] = p.value
	}
	return fields
}

func byID(parts []part) map[string]part {
	found := make(map[string]part, len(parts))
	for _, p := range parts {
		found[p.id] = p
	}
	return found
}
