// Package kubeconfig edits kubeconfig files. It works on plain maps, so that fields which client-go does not know are
// preserved.
package kubeconfig

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Entry is a cluster, user or context to write to a kubeconfig.
type Entry struct {
	Name     string
	Behavior string // what to do with an existing entry of this name: merge, replace, keep or remove
	Settings map[string]any
}

// Apply adds the entry to a kubeconfig, or updates or removes it. kind is "cluster", "user" or "context". It returns
// the settings that it wrote, or nil.
func (e Entry) Apply(config object.Object, kind string) (object.Object, error) {
	list := config.List(kind + "s")
	if list == nil && config[kind+"s"] != nil {
		return nil, fmt.Errorf("its %ss are not a list", kind)
	}
	named := func(item any) bool {
		entry, _ := item.(map[string]any)
		return entry["name"] == e.Name
	}
	i := slices.IndexFunc(list, named)
	switch {
	case e.Behavior == "remove" && i >= 0:
		config[kind+"s"] = slices.DeleteFunc(list, named)
		return nil, nil
	case e.Behavior == "remove", e.Behavior == "keep" && i >= 0:
		return nil, nil
	case i < 0:
		i = len(list)
		list = append(list, nil)
	case e.Behavior == "replace":
		list[i] = nil
	}
	old, _ := list[i].(map[string]any)
	settings := object.Object{"name": e.Name, kind: map[string]any{}}
	for key, value := range e.Settings {
		settings.Set(value, kind, key)
	}
	merged, err := Merge(old, settings)
	list[i] = map[string]any(merged)
	config[kind+"s"] = list
	return merged.Map(kind), err
}

// Merge returns old with changes merged in recursively. A null in changes removes the key.
func Merge(old, changes object.Object) (object.Object, error) {
	if old == nil {
		old = object.Object{}
	}
	return merge.Patch(old, changes, schema.Type{})
}
