package ready

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// JSONPathCondition is a JSONPath and a value that a task waits for, like kubectl wait --for=jsonpath.
type JSONPathCondition struct {
	path  string
	value any // nil if the field only has to exist
}

// NewJSONPathCondition parses a JSONPath to wait for. The braces and the leading dot are optional, so "status.phase" means
// "{.status.phase}".
func NewJSONPathCondition(path string, value any) (*JSONPathCondition, error) {
	inner := strings.TrimSpace(path)
	if strings.HasPrefix(inner, "{") && strings.HasSuffix(inner, "}") {
		inner = inner[1 : len(inner)-1]
	}
	f := &JSONPathCondition{"{." + strings.TrimPrefix(strings.TrimPrefix(inner, "$"), ".") + "}", value}
	parsed, err := jsonpath.Parse("", f.path)
	if err == nil && (f.path == "{.}" || !isOnePath(parsed.Root)) {
		err = errors.New("it is not one path")
	}
	if err != nil {
		return nil, fmt.Errorf(`%q is not a JSONPath: %w; write it like .status.phase or .status.conditions[?(@.type=="Ready")].status`,
			path, err)
	}
	if !isScalar(value) {
		return nil, errors.New("its value must be a string, a number or a boolean")
	}
	return f, nil
}

// isOnePath reports whether a parsed JSONPath template is a single path. The parser also accepts literal text, keywords
// and several paths.
func isOnePath(root *jsonpath.ListNode) bool {
	path, isList := root.Nodes[0].(*jsonpath.ListNode)
	return len(root.Nodes) == 1 && isList && !slices.ContainsFunc(path.Nodes, func(step jsonpath.Node) bool {
		field, isField := step.(*jsonpath.FieldNode)
		return isField && strings.ContainsAny(field.Value, "=") || step.Type() == jsonpath.NodeIdentifier ||
			step.Type() == jsonpath.NodeText
	})
}

func isScalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

// ReadinessCheck returns the readiness check for the field. For a path in the status, the check stays pending while
// observedGeneration is older than the object's generation. written is the generation after the task's own write, or 0.
func (f JSONPathCondition) ReadinessCheck(written int64) CheckFunc {
	return func(o object.Object) CheckResult {
		if strings.HasPrefix(f.path, "{.status") && isStale(o.Map("status"), awaitedGeneration(o, written)) {
			return GenerationNotObserved
		}
		found, err := f.find(o)
		switch {
		// JSONPath gives an error for an index past the end of a list, but the list may still grow.
		case err != nil, len(found) == 0:
			return Pendingf("it has no %s", f.path)
		case f.value == nil:
			return ReadyResult
		case len(found) > 1:
			return CheckResult{Failed, fmt.Sprintf("%s matches %d values, and must match one", f.path, len(found))}
		case !isScalar(found[0]):
			return CheckResult{Failed, f.path + " is a mapping or a list, which cannot equal a value"}
		}
		is, wanted := strings.TrimSpace(fmt.Sprint(found[0])), strings.TrimSpace(fmt.Sprint(f.value))
		if matches(is, f.value) {
			return ReadyResult
		}
		if secret.IsSecret(o) && !strings.HasPrefix(f.path, "{.type") {
			return Pendingf("%s is %s, which is not the value wanted", f.path, secret.MaskText)
		}
		return Pendingf("%s is %q, not %q", f.path, is, wanted)
	}
}

// matches reports whether a field's text equals the wanted value. YAML turns an unquoted True or 1.0 into a boolean or
// a number, so those are compared by value.
func matches(text string, wanted any) bool {
	switch wanted := wanted.(type) {
	case bool:
		return strings.EqualFold(text, strconv.FormatBool(wanted))
	case float64:
		number, err := strconv.ParseFloat(text, 64)
		return err == nil && number == wanted
	}
	return text == strings.TrimSpace(fmt.Sprint(wanted))
}

func (f JSONPathCondition) find(o object.Object) (found []any, err error) {
	query := jsonpath.New("").AllowMissingKeys(true) // A JSONPath is not safe for concurrent use, so each call makes its own.
	if err := query.Parse(f.path); err != nil {
		return nil, err
	}
	results, err := query.FindResults(map[string]any(o))
	for _, result := range slices.Concat(results...) {
		if value := result.Interface(); value != nil {
			found = append(found, value)
		}
	}
	return found, err
}
