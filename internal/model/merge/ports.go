package merge

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// RenumberedPorts returns the ports in live whose name the manifest now uses for another number or protocol. Kubernetes
// merges ports by number, so unless these are removed, the merged list would have a duplicate name.
func RenumberedPorts(live, definition object.Object) []KeyedPath {
	t, _ := schema.TypeOfKind(live.APIVersion(), live.Kind())
	return renumbered(map[string]any(live), map[string]any(definition), schema.StructField{Type: t}, nil)
}

func renumbered(live, defined any, field schema.StructField, at KeyedPath) (found []KeyedPath) {
	switch d := defined.(type) {
	case map[string]any:
		was, _ := live.(map[string]any)
		for key := range d {
			if was[key] != nil && field.IsStruct() {
				found = append(found, renumbered(was[key], d[key], field.Field(key), at.Child(PathStep{Name: key}))...)
			}
		}
	case []any:
		items, _ := live.([]any)
		index, key := NewListIndex(d), field.MergeKey()
		for _, item := range items {
			identity, keyed := stepToItem(item, key)
			if keyed && key != "port" && key != "containerPort" {
				found = append(found, renumbered(item, index.Item(identity), schema.StructField{Type: field.ListItemType()},
					at.Child(identity))...)
			} else if keyed && isRenumbered(item, d, key) {
				found = append(found, at.Child(identity))
			}
		}
	}
	return found
}

// isRenumbered reports whether the manifest has a port with this port's name, but none with its number. Two unnamed
// ports count as having the same name in a Service, where only a sole port may be unnamed, but not in a container.
func isRenumbered(port any, defined []any, key string) bool {
	name := PathStep{Name: "name"}
	number := func(port any) string {
		fields, _ := port.(map[string]any)
		return fmt.Sprint(fields[key], "/", secondaryKeyOf(fields, key))
	}
	return (name.SelectFrom(port) != nil || key == "port") &&
		slices.ContainsFunc(defined, func(other any) bool { return object.Equal(name.SelectFrom(other), name.SelectFrom(port)) }) &&
		!slices.ContainsFunc(defined, func(other any) bool { return number(other) == number(port) })
}
