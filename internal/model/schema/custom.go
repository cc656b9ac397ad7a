package schema

import (
	"encoding/json"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Custom is the OpenAPI schema of a custom resource, or of one of its fields. The zero Custom means that the
// schema is unknown.
type Custom struct {
	node object.Object
	// IsFreeForm is true for an undeclared field under x-kubernetes-preserve-unknown-fields, where the server stores any
	// value.
	IsFreeForm bool
}

// FromCRD returns the schema of one API version from a CustomResourceDefinition.
func FromCRD(crd object.Object, apiVersion string) Custom {
	return Custom{node: object.DefinedVersion(crd, apiVersion).Map("schema", "openAPIV3Schema")}
}

// FromOpenAPI returns the schema of a resource from the server's OpenAPI v3 document for its API group.
func FromOpenAPI(document []byte, resource object.Resource) (Custom, error) {
	// The document describes every kind of the group, so only the schemas whose name matches the kind are decoded.
	var parsed struct {
		Components struct{ Schemas map[string]json.RawMessage }
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return Custom{}, err
	}
	for name, text := range parsed.Components.Schemas {
		if !strings.HasSuffix(name, "."+resource.Kind) {
			continue
		}
		node, err := object.Decode(text)
		if err != nil {
			return Custom{}, err
		}
		for _, described := range node.Objects("x-kubernetes-group-version-kind") {
			if described.Kind() == resource.Kind && described.String("group") == resource.Group() {
				return Custom{node: node}, nil
			}
		}
	}
	return Custom{}, nil
}

// Equal reports whether two schemas are identical.
func (c Custom) Equal(other Custom) bool {
	return object.Equal(map[string]any(c.node), map[string]any(other.node))
}

// Lags reports whether the server's published OpenAPI schema still reflects a CRD's old schema and not its
// current one. The server rewrites parts of what it publishes, so this checks which of the two it matches more often at
// the paths where they differ.
func (c Custom) Lags(old, current Custom) bool {
	lead := 0
	for _, path := range object.Differences(old.node, current.node) {
		switch published := c.node.Get(path...); {
		case object.Equal(published, current.node.Get(path...)):
			lead++
		case object.Equal(published, old.node.Get(path...)):
			lead--
		}
	}
	return c.node != nil && lead < 0
}

func (c Custom) keepsUnknown() bool {
	return c.IsFreeForm || c.node.Bool("x-kubernetes-preserve-unknown-fields")
}

// Field returns the schema of a property, or of the values of a map.
func (c Custom) Field(key string) Custom {
	if node := c.node.Map("properties", key); node != nil {
		return Custom{node: node}
	}
	if node := c.node.Map("additionalProperties"); node != nil {
		return Custom{node: node}
	}
	return Custom{IsFreeForm: c.keepsUnknown()}
}

// Item returns the schema of a list's items.
func (c Custom) Item() Custom {
	if node := c.node.Map("items"); node != nil {
		return Custom{node: node}
	}
	return Custom{IsFreeForm: c.keepsUnknown()}
}

// IsNullable reports whether the schema allows null as the field's value.
func (c Custom) IsNullable() bool { return c.node.Bool("nullable") }

// IsDefault reports whether a value equals the default that the schema gives the field.
func (c Custom) IsDefault(value any) bool {
	fallback, has := c.node["default"]
	if !has {
		return false
	}
	fields, isMapping := value.(map[string]any)
	if !isMapping {
		return object.Equal(fallback, value)
	}
	given, _ := fallback.(map[string]any)
	for key, field := range fields {
		if !object.Equal(given[key], field) && !c.Field(key).IsDefault(field) {
			return false
		}
	}
	return true
}
