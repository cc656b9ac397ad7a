package schema

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func (c CRDSchema) listType() string { return c.node.String("x-kubernetes-list-type") }

// keysOf returns the x-kubernetes-list-map-keys fields of a list item, and whether all of them are present and scalar.
func (c CRDSchema) keysOf(item any) (keys map[string]any, isWhole bool) {
	fields, _ := item.(map[string]any)
	names := c.node.List("x-kubernetes-list-map-keys")
	keys = map[string]any{}
	isWhole = true
	for _, name := range names {
		value, given := fields[fmt.Sprint(name)]
		if given {
			keys[fmt.Sprint(name)] = value
		}
		isWhole = isWhole && !slices.Contains([]string{"null", "array", "object"}, jsonType(value))
	}
	return keys, isWhole
}

// validateUniqueness returns an error for each repeated item in a list of type "set", and each repeated key in a list
// of type "map".
func (c CRDSchema) validateUniqueness(value any, at *field.Path) (causes field.ErrorList) {
	items, _ := value.([]any)
	if c.listType() != "set" && c.listType() != "map" {
		return nil
	}
	seen := map[string]int{}
	for i, item := range items {
		if c.listType() == "map" {
			if item != nil && jsonType(item) != "object" {
				return field.ErrorList{field.Invalid(at.Index(i), item, "must be an object for an array of list-type map")}
			}
			item, _ = c.keysOf(item)
		}
		id := string(object.CanonicalJSON(item))
		if seen[id]++; seen[id] == 2 {
			causes = append(causes, field.Duplicate(at.Index(i), item))
		}
	}
	return causes
}
