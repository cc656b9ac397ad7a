package merge

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// membersByType lists the Kubernetes structs whose "type" field selects one of several members, with the type that
// allows each member.
var membersByType = map[string]map[string]string{
	"DeploymentStrategy":        {"rollingUpdate": "RollingUpdate"},
	"StatefulSetUpdateStrategy": {"rollingUpdate": "RollingUpdate"},
	"DaemonSetUpdateStrategy":   {"rollingUpdate": "RollingUpdate"},
	"SeccompProfile":            {"localhostProfile": "Localhost"},
	"AppArmorProfile":           {"localhostProfile": "Localhost"},
	"LimitResponse":             {"queuing": "Queue"},
}

// exclusiveMembers lists the Kubernetes structs in which only one of the given members may be set.
var exclusiveMembers = map[string][]string{
	"Probe":                   {"exec", "httpGet", "tcpSocket", "grpc"},
	"LifecycleHandler":        {"exec", "httpGet", "tcpSocket", "sleep"},
	"EnvVar":                  {"value", "valueFrom"},
	"EnvVarSource":            {"fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"},
	"PodDisruptionBudgetSpec": {"minAvailable", "maxUnavailable"},
	"IngressBackend":          {"service", "resource"},
	"ServiceBackendPort":      {"name", "number"},
	"VolumeMount":             {"subPath", "subPathExpr"},
	"WebhookClientConfig":     {"url", "service"},
	"ParamRef":                {"name", "selector"},
}

// LiveFieldsConflictingWithUnion returns the fields of live that conflict with a choice that the manifest makes, and
// that the manifest does not mention. An example is rollingUpdate when the strategy changes to Recreate. The server
// would reject the object if the merge kept them.
func LiveFieldsConflictingWithUnion(live, definition object.Object) []KeyedPath {
	t, _ := schema.TypeOfKind(live.APIVersion(), live.Kind())
	return superseded(map[string]any(live), map[string]any(definition), schema.StructField{Type: t}, nil)
}

func superseded(live, defined any, field schema.StructField, at KeyedPath) (found []KeyedPath) {
	switch d := defined.(type) {
	case map[string]any:
		was, _ := live.(map[string]any)
		for key := range was {
			if _, mentioned := d[key]; mentioned && field.IsStruct() {
				found = append(found, superseded(was[key], d[key], field.Field(key), at.Child(PathStep{Name: key}))...)
			} else if !mentioned && isSwitchedFrom(field.Name(), key, was, d) {
				found = append(found, at.Child(PathStep{Name: key}))
			}
		}
	case []any:
		items, _ := live.([]any)
		index := NewListIndex(items)
		for _, item := range d {
			if identity, keyed := stepToItem(item, field.MergeKey()); keyed {
				found = append(found, superseded(index.Item(identity), item, schema.StructField{Type: field.ListItemType()},
					at.Child(identity))...)
			}
		}
	}
	return found
}

func isSwitchedFrom(structure, member string, live, defined map[string]any) bool {
	if needed, chosen := membersByType[structure][member]; chosen {
		return defined["type"] != nil && defined["type"] != needed && defined["type"] != live["type"]
	}
	isAlternative := func(key string) bool {
		return slices.Contains(exclusiveMembers[structure], key) || structure == "Volume" && key != "name"
	}
	for key, value := range defined {
		if isAlternative(key) && isAlternative(member) && value != nil && value != "" {
			return true
		}
	}
	return false
}

// ConflictingUnionMembers returns the members of a Kubernetes struct that are set although its type or another member
// forbids them, such as both value and valueFrom in an EnvVar.
func ConflictingUnionMembers(structure string, fields map[string]any) (excluded []string) {
	if membersByType[structure] == nil && exclusiveMembers[structure] == nil && structure != "Volume" {
		return nil
	}
	for member := range fields {
		others := maps.Clone(fields)
		if delete(others, member); isSwitchedFrom(structure, member, nil, others) {
			excluded = append(excluded, member)
		}
	}
	slices.Sort(excluded)
	return excluded
}
