package converge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// FieldError reports an invalid value in one field of an object's definition.
type FieldError struct {
	Path    object.Path
	message string
}

func (e *FieldError) Error() string { return e.message }

// CheckDefinition looks for mistakes in a definition that can be found without the server, so that a task fails before
// it writes anything.
func CheckDefinition(definition object.Object) error {
	apiVersion := cmp.Or(definition.APIVersion(), "v1")
	if resource, ok := object.BuiltinResource(apiVersion, definition.Kind()); ok {
		apiVersion = resource.APIVersion
	}
	t, _ := schema.TypeOfKind(apiVersion, definition.Kind())
	if path := firstNonString(map[string]any(definition), t, nil); path != nil {
		return &FieldError{path, notAString(path, definition.Get(path...))}
	}
	return nil
}

// firstNonString returns the path of the first value that is not a string although the schema requires a string, or
// nil.
func firstNonString(value any, t schema.Type, path object.Path) (first object.Path) {
	if !t.IsKnown() {
		return nil
	}
	switch v := value.(type) {
	case nil, string:
	case map[string]any:
		if t.IsString() {
			return path
		}
		for key, item := range v {
			if found := firstNonString(item, t.Field(key).Type, path.Child(key)); found != nil &&
				(first == nil || slices.Compare(found, first) < 0) {
				first = found
			}
		}
	case []any:
		if t.IsString() {
			return path
		}
		for i := 0; i < len(v) && first == nil; i++ {
			first = firstNonString(v[i], t.ListItemType(), path.Index(i))
		}
	default:
		if t.IsString() {
			return path
		}
	}
	return first
}

// notAString explains that a field must be quoted. It does not repeat the value, which may be a secret.
func notAString(path object.Path, value any) string {
	cause := "a number (as it does an unquoted 1.10, 0644 or 8080)"
	switch value.(type) {
	case bool:
		cause = "a boolean (as it does an unquoted yes, no, on, off, true or false)"
	case map[string]any:
		cause = "a mapping"
	case []any:
		cause = "a list"
	}
	return fmt.Sprintf("%s must be a string, but YAML reads its value as %s; put it in quotes", path, cause)
}
