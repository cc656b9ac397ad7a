package schema

import (
	"reflect"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// New returns a pointer to a zero value of the Go type, which must be known.
func (t Type) New() any { return reflect.New(t.goType).Interface() }

// Node returns the schema as it is written. It is nil for the zero Custom.
func (c Custom) Node() object.Object { return c.node }
