package option

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// The functions in this file convert option values as Ansible's argument validation does.

func conversionError(name string, value any, wanted string, cause error) error {
	return fmt.Errorf("argument '%s' is of type %s and we were unable to convert to %s: %w", name, pythonType(value), wanted, cause)
}

func pythonType(value any) string {
	switch value.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int64, json.Number:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case []any:
		return "list"
	default:
		return "dict"
	}
}

func toString(value any) (string, error) {
	switch v := value.(type) {
	case nil:
		return "", nil
	case string:
		return v, nil
	case bool:
		if v {
			return "True", nil
		}
		return "False", nil
	default:
		return string(object.CanonicalJSON(v)), nil
	}
}

func toPath(value any) (string, error) {
	path, err := toString(value)
	return text.ExpandPath(path), err
}

func toBool(value any) (bool, error) {
	spelling, _ := toString(value)
	switch strings.ToLower(strings.TrimSpace(spelling)) {
	case "y", "yes", "on", "1", "1.0", "true", "t":
		return true, nil
	case "n", "no", "off", "0", "0.0", "false", "f":
		return false, nil
	}
	// This is Ansible's message.
	return false, fmt.Errorf("The value '%s' is not a valid boolean. "+
		"Valid booleans include: 'true', 'false', 'yes', 'no', 'on', 'off', 1, 0", spelling)
}

func toInt(value any) (int64, error) {
	spelling, _ := toString(value)
	digits := strings.TrimSpace(spelling)
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n, nil
	}
	if f, err := strconv.ParseFloat(digits, 64); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return int64(f), nil
	}
	return 0, fmt.Errorf("'%s' cannot be converted to an int", spelling)
}

func listOf[T any](convert func(any) (T, error)) func(any) ([]T, error) {
	return func(value any) ([]T, error) {
		var items []any
		switch v := value.(type) {
		case []any:
			items = v
		case map[string]any:
			return nil, errors.New("a mapping cannot be converted to a list")
		case string:
			for item := range strings.SplitSeq(v, ",") {
				items = append(items, item)
			}
		default:
			items = []any{v}
		}
		converted := make([]T, len(items))
		for i, item := range items {
			var err error
			if converted[i], err = convert(item); err != nil {
				return nil, fmt.Errorf("item %d: %w", i, err)
			}
		}
		return converted, nil
	}
}

func toMap(value any) (map[string]any, error) {
	switch v := value.(type) {
	case map[string]any:
		return v, nil
	case string:
		return ParseMap(v)
	}
	return nil, fmt.Errorf("%s cannot be converted to a dict", pythonType(value))
}
