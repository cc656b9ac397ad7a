package schema

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// Custom is the OpenAPI schema of a custom resource, or of a field in one. The zero Custom says
// nothing about any field.
type Custom struct {
	node object.Object
	// FreeForm is true where the server stores whatever it is given.
	FreeForm bool
}

// FromCRD returns the schema that a CustomResourceDefinition gives one API version.
func FromCRD(crd object.Object, apiVersion string) Custom {
	for _, version := range crd.Objects("spec", "versions") {
		if strings.HasSuffix(apiVersion, "/"+version.String("name")) {
			return Custom{node: version.Map("schema", "openAPIV3Schema")}
		}
	}
	return Custom{}
}

// Fetch returns a resource's schema from its CRD or, for a user who may not read CRDs, from the
// server's OpenAPI. The CRD comes first because OpenAPI is large and lags behind it.
func Fetch(ctx context.Context, client *cluster.Client, resource cluster.Resource) (Custom, error) {
	crd, err := client.Get(ctx, cluster.MustBuiltin("CustomResourceDefinition"), "", resource.Plural+"."+resource.Group())
	if !apierrors.IsForbidden(err) {
		return FromCRD(crd, resource.APIVersion), err
	}
	body, err := client.Do(ctx, cluster.Request{Path: "/openapi/v3/apis/" + resource.APIVersion})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return Custom{}, nil
	} else if err != nil {
		return Custom{}, fmt.Errorf("cannot read the schema of %s: %w", resource.Kind, err)
	}
	document, err := object.Decode(body)
	for name := range document.Map("components", "schemas") {
		node := object.Object(document.Map("components", "schemas", name))
		for _, described := range node.Objects("x-kubernetes-group-version-kind") {
			if described.Kind() == resource.Kind && described.String("group") == resource.Group() {
				return Custom{node: node}, nil
			}
		}
	}
	return Custom{}, err
}

func (c Custom) keepsUnknown() bool {
	return c.FreeForm || c.node.Bool("x-kubernetes-preserve-unknown-fields")
}

// Field returns the schema of a key.
func (c Custom) Field(key string) Custom {
	if node := c.node.Map("properties", key); node != nil {
		return Custom{node: node}
	}
	if node := c.node.Map("additionalProperties"); node != nil {
		return Custom{node: node}
	}
	return Custom{FreeForm: c.keepsUnknown()}
}

// Item returns the schema of a list's items.
func (c Custom) Item() Custom {
	if node := c.node.Map("items"); node != nil {
		return Custom{node: node}
	}
	return Custom{FreeForm: c.keepsUnknown()}
}

// Nullable reports whether null is a value of the field.
func (c Custom) Nullable() bool { return c.node.Bool("nullable") }

// IsDefault reports whether the server would fill the field in with this value.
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
