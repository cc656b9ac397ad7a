package schema

import (
	"encoding/json"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// CRDSchema is the OpenAPI schema of a custom resource, or of one of its fields. The zero CRDSchema means that the
// schema is unknown.
type CRDSchema struct {
	node object.Object
	// IsFreeForm is true for an undeclared field under x-kubernetes-preserve-unknown-fields, where the server stores any
	// value.
	IsFreeForm bool
}

// FromCRD returns the schema of one API version from a CustomResourceDefinition.
func FromCRD(crd object.Object, apiVersion string) CRDSchema {
	return CRDSchema{node: object.VersionOfCRD(crd, apiVersion).Map("schema", "openAPIV3Schema")}
}

// FromOpenAPI returns the schema of a resource from the server's OpenAPI v3 document for its API group.
func FromOpenAPI(document []byte, resource object.Resource) (CRDSchema, error) {
	// The document describes every kind of the group, so only the schemas whose name matches the kind are decoded.
	var parsed struct {
		Components struct{ Schemas map[string]json.RawMessage }
	}
	if err := json.Unmarshal(document, &parsed); err != nil {
		return CRDSchema{}, err
	}
	for name, text := range parsed.Components.Schemas {
		if !strings.HasSuffix(name, "."+resource.Kind) {
			continue
		}
		node, err := object.Decode(text)
		if err != nil {
			return CRDSchema{}, err
		}
		for _, described := range node.MapsAt("x-kubernetes-group-version-kind") {
			if described.Kind() == resource.Kind && described.String("group") == resource.Group() {
				return CRDSchema{node: node}, nil
			}
		}
	}
	return CRDSchema{}, nil
}

// Equal reports whether two schemas are identical.
func (c CRDSchema) Equal(other CRDSchema) bool {
	return object.Equal(map[string]any(c.node), map[string]any(other.node))
}

// IsOlderSchema reports whether the server's published OpenAPI schema still reflects a CRD's old schema and not its
// current one. The server rewrites parts of what it publishes, so this checks which of the two it matches more often at
// the paths where they differ.
func (c CRDSchema) IsOlderSchema(old, current CRDSchema) bool {
	lead := 0
	for _, path := range object.DifferingPaths(old.node, current.node) {
		switch published := c.node.Get(path...); {
		case object.Equal(published, current.node.Get(path...)):
			lead++
		case object.Equal(published, old.node.Get(path...)):
			lead--
		}
	}
	return c.node != nil && lead < 0
}

func (c CRDSchema) keepsUnknown() bool {
	return c.IsFreeForm || c.node.Bool("x-kubernetes-preserve-unknown-fields")
}

// Field returns the schema of a property, or of the values of a map.
func (c CRDSchema) Field(key string) CRDSchema {
	if node := c.node.Map("properties", key); node != nil {
		return CRDSchema{node: node}
	}
	if node := c.node.Map("additionalProperties"); node != nil {
		return CRDSchema{node: node}
	}
	return CRDSchema{IsFreeForm: c.keepsUnknown()}
}

// ListItemSchema returns the schema of a list's items.
func (c CRDSchema) ListItemSchema() CRDSchema {
	if node := c.node.Map("items"); node != nil {
		return CRDSchema{node: node}
	}
	return CRDSchema{IsFreeForm: c.keepsUnknown()}
}

// IsNullable reports whether the schema allows null as the field's value.
func (c CRDSchema) IsNullable() bool { return c.node.Bool("nullable") }

// IsDefault reports whether a value equals the default that the schema gives the field.
func (c CRDSchema) IsDefault(value any) bool {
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
