package object

import (
	"encoding/json"
	"strconv"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Decode parses a JSON object as the API server does: integers become int64, not float64.
func Decode(data []byte) (Object, error) {
	var decoded map[string]any
	err := kjson.Unmarshal(data, &decoded)
	return decoded, err
}

// ParseNumber converts a JSON number to an int64 or a float64. An integer too large for int64 stays a json.Number, so that
// no digit is lost.
func ParseNumber(n json.Number) any {
	if i, err := n.Int64(); err == nil {
		return i
	}
	if strings.ContainsAny(string(n), ".eE") {
		if f, err := strconv.ParseFloat(string(n), 64); err == nil {
			return f
		}
	}
	return n
}

// ReplaceScalars calls replace on each scalar inside a JSON value, and stores the result in place of that scalar.
func ReplaceScalars(value any, replace func(scalar any) any) any {
	switch v := value.(type) {
	case Object:
		ReplaceScalars(map[string]any(v), replace)
	case map[string]any:
		for key, item := range v {
			v[key] = ReplaceScalars(item, replace)
		}
	case []any:
		for i, item := range v {
			v[i] = ReplaceScalars(item, replace)
		}
	default:
		return replace(value)
	}
	return value
}

// ConvertJSONNumbers converts each json.Number inside a value to an int64 or a float64, in place. See [ParseNumber].
func ConvertJSONNumbers(value any) any {
	return ReplaceScalars(value, func(scalar any) any {
		if n, ok := scalar.(json.Number); ok {
			return ParseNumber(n)
		}
		return scalar
	})
}

// CopyValue returns a deep copy of a JSON value.
func CopyValue(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return copyMap(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = CopyValue(item)
		}
		return list
	default:
		return value
	}
}

func copyMap(m map[string]any) map[string]any {
	copied := make(map[string]any, len(m))
	for key, item := range m {
		copied[key] = CopyValue(item)
	}
	return copied
}

// Equal reports whether two JSON values are deeply equal. Numbers are compared by value, so 1 equals 1.0.
func Equal(a, b any) bool {
	if o, ok := b.(Object); ok {
		b = map[string]any(o)
	}
	switch x := a.(type) {
	case Object:
		return Equal(map[string]any(x), b)
	case map[string]any:
		y, ok := b.(map[string]any)
		if !ok || len(x) != len(y) {
			return false
		}
		for key, item := range x {
			if other, found := y[key]; !found || !Equal(item, other) {
				return false
			}
		}
		return true
	case []any:
		y, ok := b.([]any)
		if !ok || len(x) != len(y) {
			return false
		}
		for i := range x {
			if !Equal(x[i], y[i]) {
				return false
			}
		}
		return true
	case int64:
		if f, ok := b.(float64); ok {
			return float64(x) == f
		}
	case float64:
		if i, ok := b.(int64); ok {
			return float64(i) == x
		}
	}
	return a == b
}

// DropNulls removes, in place and at any depth, each mapping key whose value is null. Null items of lists are kept.
func DropNulls(value any) {
	switch v := value.(type) {
	case Object:
		DropNulls(map[string]any(v))
	case map[string]any:
		for key, item := range v {
			if item == nil {
				delete(v, key)
			} else {
				DropNulls(item)
			}
		}
	case []any:
		for _, item := range v {
			DropNulls(item)
		}
	}
}

// HasNull reports whether any mapping inside a JSON value has a key whose value is null.
func HasNull(value any) bool {
	switch v := value.(type) {
	case Object:
		return HasNull(map[string]any(v))
	case map[string]any:
		for _, item := range v {
			if item == nil || HasNull(item) {
				return true
			}
		}
	case []any:
		for _, item := range v {
			if HasNull(item) {
				return true
			}
		}
	}
	return false
}
