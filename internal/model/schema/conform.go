package schema

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PruneAndDefault removes undeclared fields from a custom resource and fills in defaults, in place, as the API server
// does. It returns the paths of the removed fields.
func (c CRDSchema) PruneAndDefault(o object.Object) (unknown []string) {
	if c.node != nil {
		c.pruneAndDefault(map[string]any(o), nil, &unknown)
	}
	slices.Sort(unknown)
	return unknown
}

func (c CRDSchema) isEmbeddedResource() bool { return c.node.Bool("x-kubernetes-embedded-resource") }

func (c CRDSchema) isOwnMetadata(at *field.Path, key string) bool {
	return (at == nil || c.isEmbeddedResource()) && (key == "apiVersion" || key == "kind" || key == "metadata")
}

func (c CRDSchema) pruneAndDefault(value any, at *field.Path, unknown *[]string) {
	switch v := value.(type) {
	case []any:
		items := c.ListItemSchema()
		items.IsFreeForm = c.keepsUnknown()
		for i := range v {
			if v[i] == nil && !items.IsNullable() {
				v[i] = object.CopyValue(items.node["default"])
			}
			items.pruneAndDefault(v[i], at.Index(i), unknown)
		}
	case map[string]any:
		c.fillDefaults(v)
		for key, item := range v {
			switch child := c.Field(key); {
			case c.isOwnMetadata(at, key):
			case child.node != nil:
				child.pruneAndDefault(item, at.Child(key), unknown)
			// "additionalProperties: true" keeps the key, but prunes any fields inside its value.
			case c.node["additionalProperties"] != nil:
				CRDSchema{}.pruneAndDefault(item, at.Child(key), unknown)
			case !child.IsFreeForm:
				delete(v, key)
				*unknown = append(*unknown, at.Child(key).String())
			}
		}
	}
}

// fillDefaults sets the default of each missing field. As on the server, a null counts as missing unless the field is
// nullable.
func (c CRDSchema) fillDefaults(fields map[string]any) {
	for key, value := range fields {
		if child := c.Field(key); value == nil && child.node != nil && !child.IsNullable() {
			if fields[key] = object.CopyValue(child.node["default"]); fields[key] == nil {
				delete(fields, key)
			}
		}
	}
	for key := range c.node.Map("properties") {
		if _, given := fields[key]; !given && c.Field(key).node["default"] != nil {
			fields[key] = object.CopyValue(c.Field(key).node["default"])
		}
	}
}
