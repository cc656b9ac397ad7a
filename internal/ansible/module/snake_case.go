package module

import (
	"reflect"
	"regexp"
	"strings"
)

// snakeCase converts a value of a Kubernetes API type as Python's Kubernetes client does: field names are in snake
// case, unset fields are null, and map keys are unchanged.
func snakeCase(value any, t reflect.Type) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch v := value.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = snakeCase(item, t.Elem())
		}
		return items
	case map[string]any:
		if t.Kind() == reflect.Struct && t.Name() != "FieldsV1" {
			return snakeCaseFields(v, t)
		}
	}
	return value
}

func snakeCaseFields(o map[string]any, t reflect.Type) map[string]any {
	acronymEnd, wordEnd := regexp.MustCompile(`([A-Z]+)([A-Z][a-z])`), regexp.MustCompile(`([a-z\d])([A-Z])`)
	fields := map[string]any{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inlined := len(field.Index) == 1 || strings.HasPrefix(t.Field(field.Index[0]).Tag.Get("json")+",", ",")
		if name != "" && inlined {
			key := strings.ToLower(wordEnd.ReplaceAllString(acronymEnd.ReplaceAllString(name, "${1}_$2"), "${1}_$2"))
			fields[key] = snakeCase(o[name], field.Type)
		}
	}
	return fields
}
