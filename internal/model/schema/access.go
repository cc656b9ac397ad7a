package schema

import (
	"reflect"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// New returns a pointer to a zero value of the kind's Go type. It panics if the Type is unknown.
func (t Type) New() any { return reflect.New(t.goType).Interface() }

// RawSchema returns the raw OpenAPI schema. It is nil for the zero CRDSchema.
func (c CRDSchema) RawSchema() object.Object { return c.node }
