package defaults

import (
	"errors"
	"maps"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// linkedMinorVersion is the Kubernetes minor version of the Go types that this program is built with.
const linkedMinorVersion = 37

// RoundTripGoType converts an object to its Go type and back, as the server does. That drops empty and unknown fields, and
// normalises quantities, such as 0.5 to 500m. For a kind without a Go type, only the metadata is converted. It returns
// a warning for each unknown field.
func (s SimulatedServer) RoundTripGoType(o object.Object) (decoded object.Object, warnings []string, err error) {
	fieldType, isBuiltin := schema.TypeOfKind(o.APIVersion(), o.Kind())
	given := o
	if !isBuiltin {
		given = object.Object{"metadata": o["metadata"]}
	}
	typed := fieldType.New()
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(given, typed, true)
	strict, isStrict := runtime.AsStrictDecodingError(err)
	if err != nil && !isStrict {
		return nil, nil, err
	}
	if decoded, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
		return nil, nil, err
	}
	if !isBuiltin {
		whole := o.Copy()
		maps.Copy(whole, decoded)
		decoded = whole
	}
	if isStrict {
		warnings, err = s.handleUnknown(o, decoded, strict.Errors())
	}
	return decoded, warnings, err
}

// handleUnknown restores the unknown fields that the server may support, because the stored object has them or the
// server is newer than the Go types. Dropping such a field would hide a change. It returns warnings for the rest.
func (s SimulatedServer) handleUnknown(given, decoded object.Object, unknown []error) (warnings []string, err error) {
	for _, complaint := range unknown {
		name, _ := strconv.Unquote(strings.TrimPrefix(complaint.Error(), "unknown field "))
		path, unparsed := object.ParsePath(name)
		if unparsed != nil || s.Stored.Get(path...) == nil && s.MinorVersion() <= linkedMinorVersion {
			warnings = append(warnings, complaint.Error())
		} else if parent := decoded.Map(path[:len(path)-1]...); parent != nil {
			parent[path[len(path)-1]] = object.CopyValue(given.Get(path...))
		} else {
			return nil, errors.New("cannot predict the " + complaint.Error())
		}
	}
	return warnings, nil
}

// AlignNullsWithStored adds or removes null fields in a predicted object, in place, to match the stored object. For
// example, Kubernetes 1.33 returns "creationTimestamp: null" in a pod template, and later versions omit it.
func AlignNullsWithStored(outcome, stored any) {
	switch v := outcome.(type) {
	case []any:
		items, _ := stored.([]any)
		for i := range min(len(v), len(items)) {
			AlignNullsWithStored(v[i], items[i])
		}
	case map[string]any:
		was, isMapping := stored.(map[string]any)
		for key, value := range was {
			if _, has := v[key]; value == nil && !has {
				v[key] = nil
			}
		}
		for key, value := range v {
			if _, had := was[key]; value == nil && isMapping && !had {
				delete(v, key)
			}
			AlignNullsWithStored(value, was[key])
		}
	}
}
