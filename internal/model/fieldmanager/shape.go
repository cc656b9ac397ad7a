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

// The Go types of the built-in kinds say how a strategic merge treats a field. These tables hold the places where a
// server-side apply treats it otherwise. A test compares them with client-go's schema, which is too slow to load in a task.
var (
	// atomicStructs are replaced whole, and have one owner.
	atomicStructs = []string{
		"ConfigMapKeySelector", "EvictionResponder", "FileKeySelector", "LabelSelector", "LocalObjectReference", "MatchResources",
		"NodeSelector", "ObjectFieldSelector", "ObjectReference", "OwnerReference", "ParamKind", "ParamRef", "ResourceFieldSelector",
		"RoleRef", "ScopeSelector", "SecretKeySelector", "SecretReference", "ServiceBackendPort", "TypedLocalObjectReference", "Variable",
	}
	// atomicMaps are the maps that are replaced whole too.
	atomicMaps = []string{"PodSpec.nodeSelector", "ReplicationControllerSpec.selector", "Scheduling.nodeSelector", "ServiceSpec.selector"}
	// listKeys has the fields that identify an item of a list. A set has none.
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

// shape says how one value merges. At most one of its two schemas is known.
type shape struct {
	builtin schema.Field
	name    string // of the field in its Go type, as "Struct.field"
	custom  schema.Custom
}

func (s shape) field(key string) shape {
	if field := s.builtin.Field(key); field.Known() {
		return shape{builtin: field, name: s.builtin.Name() + "." + key}
	}
	return shape{custom: s.custom.Field(key)}
}

func (s shape) item() shape {
	return shape{builtin: schema.Field{Type: s.builtin.Item()}, custom: s.custom.Item()}
}

// declares reports whether a key is a field of a structure, and not an entry of a map such as the labels.
func (s shape) declares(key string) bool {
	return s.builtin.IsStruct() || s.custom.Node().Map("properties", key) != nil
}

func (s shape) isAtomicMapping() bool {
	switch s.name {
	case "PersistentVolumeSpec.claimRef":
		return false
	case "HorizontalPodAutoscalerSpec.scaleTargetRef":
		return strings.HasSuffix(reflect.TypeOf(s.builtin.New()).Elem().PkgPath(), "/v1") // In autoscaling/v2 it is not.
	}
	return slices.Contains(atomicStructs, s.builtin.Name()) || slices.Contains(atomicMaps, s.name) ||
		s.custom.Node().String("x-kubernetes-map-type") == "atomic"
}

// keys returns the fields that identify an item of a list, and whether the list's items merge at all.
func (s shape) keys() (keys []string, merges bool) {
	for _, row := range listKeys {
		if row.list == s.name {
			return strings.Fields(row.keys), true
		}
	}
	if s.builtin.Merges() {
		return strings.Fields(s.builtin.MergeKey()), true
	}
	for _, key := range s.custom.Node().List("x-kubernetes-list-map-keys") {
		keys = append(keys, fmt.Sprint(key))
	}
	return keys, slices.Contains([]string{"map", "set"}, s.custom.Node().String("x-kubernetes-list-type"))
}

// part is a field of a mapping or an item of a list.
type part struct {
	element fieldpath.PathElement
	id      string
	value   any
	shape   shape
	// declared is true of a field of a structure. It is owned only through what it holds.
	declared bool
}

// parts takes a value apart. It reports false for a value that has one owner: a scalar, or an atomic mapping or list.
func (s shape) parts(whole any) (parts []part, merges bool) {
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
		if given == nil && s.builtin.Known() && key == "protocol" {
			given = "TCP"
		} else if given == nil {
			given = s.custom.Field(key).Node()["default"]
		}
		if given != nil {
			identity = append(identity, value.Field{Name: key, Value: value.NewValueInterface(given)})
		}
	}
	slices.SortFunc(identity, func(a, b value.Field) int { return cmp.Compare(a.Name, b.Name) })
	return fieldpath.PathElement{Key: &identity}
}

// joined is the reverse of parts, for a mapping or a list like whole.
func joined(whole any, parts []part) any {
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
