package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// Strategic merge has two blind spots. It takes a list's merge key for unique, so it drops one of
// two ports that differ only in protocol. And it reads keys that start with $ as directives, even
// in a custom resource's data. disguise hides both from it, and reveal undoes that.
const (
	realKey = "\x00key" // holds an item's merge key, and its value, while a unique one stands in
	escape  = "\x00"
)

// qualifiers are the fields, with their defaults, that tell apart items with one merge key.
var qualifiers = map[string]struct{ name, fallback string }{
	"port":          {"protocol", "TCP"},
	"containerPort": {"protocol", "TCP"},
	"topologyKey":   {"whenUnsatisfiable", "DoNotSchedule"},
}

func disguise(t schema.Type, objects []object.Object) {
	ambiguous := map[string]bool{}
	for _, o := range objects {
		escapeDirectives(map[string]any(o), t)
		eachKeyedList(map[string]any(o), schema.Field{Type: t}, "", func(items []any, key, where string) {
			seen := map[string]bool{}
			for _, item := range items {
				fields, _ := item.(map[string]any)
				id := fmt.Sprint(where, "=", fields[key])
				ambiguous[id] = ambiguous[id] || seen[id] || fields[key] == nil
				seen[id] = true
			}
		})
	}
	for _, o := range objects {
		eachKeyedList(map[string]any(o), schema.Field{Type: t}, "", func(items []any, key, where string) {
			count := map[string]int{}
			for _, item := range items {
				fields, _ := item.(map[string]any)
				if fields == nil || !ambiguous[fmt.Sprint(where, "=", fields[key])] || fields[key] == nil && fields["$patch"] != nil {
					continue
				}
				id := fmt.Sprint(fields[key], "/", qualifierOf(fields, key))
				count[id]++
				fields[realKey] = []any{key, fields[key]}
				fields[key] = fmt.Sprint(id, "#", count[id])
			}
		})
	}
}

func qualifierOf(item map[string]any, mergeKey string) any {
	qualifier, qualified := qualifiers[mergeKey]
	if value := item[qualifier.name]; qualified && value != nil {
		return value
	}
	return qualifier.fallback
}

// eachKeyedList visits inner lists first, so that where is spelled with real keys.
func eachKeyedList(value any, field schema.Field, where string, visit func(items []any, key, where string)) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if child := field.Field(key); child.Known() {
				eachKeyedList(item, child, where+"."+key, visit)
			}
		}
	case []any:
		key := field.MergeKey()
		if key == "" {
			return
		}
		for _, item := range v {
			if fields, ok := item.(map[string]any); ok {
				eachKeyedList(fields, schema.Field{Type: field.Item()}, fmt.Sprint(where, "=", fields[key]), visit)
			}
		}
		visit(v, key, where)
	}
}

func escapeDirectives(value any, t schema.Type) {
	switch v := value.(type) {
	case map[string]any:
		var directives []string
		for key, item := range v {
			escapeDirectives(item, t.Field(key).Type)
			if !t.Known() && strings.HasPrefix(key, "$") {
				directives = append(directives, key)
			}
		}
		for _, key := range directives {
			v[escape+key] = v[key]
			delete(v, key)
		}
	case []any:
		for _, item := range v {
			escapeDirectives(item, t.Item())
		}
	}
}

func reveal(value any) {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Collect(maps.Keys(v)) {
			item := v[key]
			reveal(item)
			if pair, _ := item.([]any); key == realKey {
				v[fmt.Sprint(pair[0])] = pair[1]
				delete(v, key)
			} else if directive, escaped := strings.CutPrefix(key, escape+"$"); escaped {
				v["$"+directive] = item
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			reveal(item)
		}
	}
}
