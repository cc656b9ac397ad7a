package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Kubernetes' strategic merge has two limitations. It assumes that a list's merge key is unique, so it drops one of two
// ports that differ only in protocol. It also treats keys that start with $ as directives, even in a custom resource's
// data. escape rewrites objects to avoid both problems, and unescape restores them after the merge.
const (
	realKey      = "\x00key" // stores an item's merge key and real value while a unique value replaces it
	escapePrefix = "\x00"
)

// secondaryKeys gives, for each merge key that is not unique, the second field that identifies an item, and that
// field's default.
var secondaryKeys = map[string]struct{ name, fallback string }{
	"port":          {"protocol", "TCP"},
	"containerPort": {"protocol", "TCP"},
	"topologyKey":   {"whenUnsatisfiable", "DoNotSchedule"},
}

func escape(t schema.Type, objects []object.Object) {
	ambiguous := map[string]bool{}
	for _, o := range objects {
		escapeDirectives(map[string]any(o), t)
		eachKeyedList(map[string]any(o), schema.StructField{Type: t}, "", func(list keyedList) { list.findAmbiguous(ambiguous) })
	}
	for _, o := range objects {
		eachKeyedList(map[string]any(o), schema.StructField{Type: t}, "", func(list keyedList) { list.makeKeysUnique(ambiguous) })
	}
}

// keyedList is a list whose items merge by a key.
type keyedList struct {
	items []any
	key   string
	where string
}

// id identifies an item by its list's location and its merge key. Strategic merge treats items with the same id as the
// same item.
func (l keyedList) id(item map[string]any) string { return fmt.Sprint(l.where, "=", item[l.key]) }

// findAmbiguous adds to ambiguous the ids of the items whose merge key is missing or duplicated.
func (l keyedList) findAmbiguous(ambiguous map[string]bool) {
	seen := map[string]bool{}
	for _, item := range l.items {
		fields, _ := item.(map[string]any)
		id := l.id(fields)
		if seen[id] || fields[l.key] == nil {
			ambiguous[id] = true
		}
		seen[id] = true
	}
}

func (l keyedList) makeKeysUnique(ambiguous map[string]bool) {
	count := map[string]int{}
	for _, item := range l.items {
		fields, _ := item.(map[string]any)
		isDirective := fields[l.key] == nil && fields["$patch"] != nil
		if fields == nil || isDirective || !ambiguous[l.id(fields)] {
			continue
		}
		fullKey := fmt.Sprint(fields[l.key], "/", secondaryKeyOf(fields, l.key))
		count[fullKey]++
		fields[realKey] = []any{l.key, fields[l.key]}
		fields[l.key] = fmt.Sprint(fullKey, "#", count[fullKey])
	}
}

func secondaryKeyOf(item map[string]any, mergeKey string) any {
	secondary, has := secondaryKeys[mergeKey]
	if value := item[secondary.name]; has && value != nil {
		return value
	}
	return secondary.fallback
}

// eachKeyedList calls visit for each list that has a merge key. It visits inner lists first, because visit may replace
// the keys that the inner lists' locations are made of.
func eachKeyedList(value any, field schema.StructField, where string, visit func(keyedList)) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if child := field.Field(key); child.IsKnown() {
				eachKeyedList(item, child, where+"."+key, visit)
			}
		}
	case []any:
		list := keyedList{items: v, key: field.MergeKey(), where: where}
		if list.key == "" {
			return
		}
		for _, item := range v {
			if fields, ok := item.(map[string]any); ok {
				eachKeyedList(fields, schema.StructField{Type: field.ListItemType()}, list.id(fields), visit)
			}
		}
		visit(list)
	}
}

func escapeDirectives(value any, t schema.Type) {
	switch v := value.(type) {
	case map[string]any:
		var directives []string
		for key, item := range v {
			escapeDirectives(item, t.Field(key).Type)
			if !t.IsKnown() && strings.HasPrefix(key, "$") {
				directives = append(directives, key)
			}
		}
		for _, key := range directives {
			v[escapePrefix+key] = v[key]
			delete(v, key)
		}
	case []any:
		for _, item := range v {
			escapeDirectives(item, t.ListItemType())
		}
	}
}

func unescape(value any) {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Collect(maps.Keys(v)) {
			item := v[key]
			unescape(item)
			if pair, _ := item.([]any); key == realKey {
				v[fmt.Sprint(pair[0])] = pair[1]
				delete(v, key)
			} else if directive, escaped := strings.CutPrefix(key, escapePrefix+"$"); escaped {
				v["$"+directive] = item
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			unescape(item)
		}
	}
}

func unescapePath(path object.Path) object.Path {
	plain := make(object.Path, len(path))
	for i, key := range path {
		plain[i] = strings.TrimPrefix(key, escapePrefix)
	}
	return plain
}
