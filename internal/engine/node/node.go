// Package node cordons and taints nodes. Draining is in package drain, because it links kubectl's libraries.
package node

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Cordon returns an edit that marks a node as unschedulable, or as schedulable again.
func Cordon(unschedulable bool) edit.Func {
	return func(live object.Object) (object.Object, error) {
		if unschedulable {
			live.Set(true, "spec", "unschedulable")
		} else {
			live.Delete("spec", "unschedulable")
		}
		return live, nil
	}
}

// Taint is a node taint. Two taints are the same if their keys and effects are.
type Taint struct{ Key, Value, Effect string }

// matches reports whether a node's taint matches t. A Taint without an effect matches every effect.
func (t Taint) matches(live object.Object) bool {
	return t.Key == live.String("key") && (t.Effect == "" || t.Effect == live.String("effect"))
}

// AddTaints returns an edit that adds or updates taints on a node. If only is set, it also removes all other taints.
func AddTaints(taints []Taint, only bool) edit.Func {
	return func(live object.Object) (object.Object, error) {
		kept := live.MapsAt("spec", "taints")
		if only {
			kept = slices.DeleteFunc(kept, func(o object.Object) bool { return !anyMatches(taints, o) })
		}
		for _, taint := range taints {
			i := slices.IndexFunc(kept, taint.matches)
			if i < 0 {
				i = len(kept)
				kept = append(kept, object.Object{"key": taint.Key, "effect": taint.Effect})
			}
			kept[i]["value"] = taint.Value
			if taint.Value == "" {
				delete(kept[i], "value")
			}
		}
		return withTaints(live, kept), nil
	}
}

// RemoveTaints returns an edit that removes taints from a node, whatever their values.
func RemoveTaints(taints []Taint) edit.Func {
	return func(live object.Object) (object.Object, error) {
		kept := slices.DeleteFunc(live.MapsAt("spec", "taints"), func(o object.Object) bool { return anyMatches(taints, o) })
		return withTaints(live, kept), nil
	}
}

func anyMatches(taints []Taint, live object.Object) bool {
	return slices.ContainsFunc(taints, func(t Taint) bool { return t.matches(live) })
}

func withTaints(live object.Object, taints []object.Object) object.Object {
	live.Delete("spec", "taints")
	for _, taint := range taints {
		live.Set(append(live.List("spec", "taints"), map[string]any(taint)), "spec", "taints")
	}
	return live
}
