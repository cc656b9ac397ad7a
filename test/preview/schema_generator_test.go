package preview

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

type fields = map[string]any

// schemaGenerator generates random structural schemas, and values that are often valid for them.
type schemaGenerator struct{ *rand.Rand }

func (d schemaGenerator) pick(choices ...any) any { return choices[d.IntN(len(choices))] }

func (d schemaGenerator) oneIn(n int) bool { return d.IntN(n) == 0 }

// samples has some texts of each format, of which the first is valid.
var samples = map[string][]any{
	"":          {"a", "b", "ab", "abc", "", "é"},
	"unheardof": {"a"},
	"uri":       {"https://example.com/a", "/a", "a b", "a"},
	"email":     {"a@example.com", "A <a@example.com>", "a"},
	"ipv4":      {"192.0.2.1", "192.0.002.1", "192.0.2", "::ffff:192.0.2.1", "::1"},
	"ipv6":      {"2001:db8::1", "192.0.2.1", "fe80::1%eth0", "::ffff:192.0.2.1"},
	"cidr":      {"192.0.2.0/24", "192.0.2.0", "2001:db8::/129"},
	"uuid":      {"123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000", "123"},
	"uuid4":     {"123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-12d3-a456-426614174000"},
	"byte":      {"YQ==", "YWI=", "YWJj", "YQ", ""},
	"hexcolor":  {"#fff", "a0b0c0", "#ffff"},
	"date":      {"2024-02-29", "2023-02-29", "24-1-1"},
	"date-time": {"2024-01-01T10:00:00Z", "2024-01-01t10:00:00.5+01:00", "2024-01-01T24:00:00Z", "2024-01-01 10:00:00", "2024-01-01"},
	"duration":  {"1h30m", "3 days", "2w", "0", "5", "5x", "soon"},
}

// rule returns one constraint on the values of a type.
func (d schemaGenerator) rule(of string) fields {
	return map[string]func() any{
		"string": func() any {
			return d.pick(fields{"minLength": 2}, fields{"maxLength": 1}, fields{"pattern": "^a"}, fields{"enum": []any{"a", "ab"}})
		},
		"integer": func() any {
			return d.pick(fields{"minimum": 1}, fields{"maximum": 4, "exclusiveMaximum": true},
				fields{"multipleOf": 2}, fields{"enum": []any{1, 2}})
		},
		"number": func() any {
			return d.pick(fields{"minimum": 1, "exclusiveMinimum": true}, fields{"minimum": 0.5}, fields{"maximum": 1.5},
				fields{"multipleOf": d.pick(0.1, 1.5, 2)})
		},
		"boolean": func() any { return fields{"enum": []any{true}} },
		"array":   func() any { return d.pick(fields{"minItems": 1}, fields{"maxItems": 2}) },
		"object": func() any {
			return d.pick(fields{"required": []any{d.pick("a", "b")}}, fields{"minProperties": 2}, fields{"maxProperties": 2})
		},
	}[of]().(fields)
}

// constrain adds rules to a schema, some of them under allOf, anyOf, oneOf or not.
func (d schemaGenerator) constrain(schema fields) fields {
	branch := func() fields {
		properties, _ := schema["properties"].(fields)
		if a, _ := properties["a"].(fields); a["type"] != nil && d.oneIn(2) {
			return fields{"properties": fields{"a": d.rule(a["type"].(string))}}
		}
		return d.rule(schema["type"].(string))
	}
	if d.oneIn(2) {
		maps.Copy(schema, d.rule(schema["type"].(string)))
	}
	switch keyword := d.pick("allOf", "anyOf", "oneOf", "not", "", "", "", "").(string); keyword {
	case "":
	case "not":
		schema[keyword] = branch()
	default:
		schema[keyword] = []any{branch(), branch()}
	}
	return schema
}

func (d schemaGenerator) scalar() fields {
	if d.oneIn(4) {
		formats := slices.Sorted(maps.Keys(samples))
		return fields{"type": "string", "format": formats[d.IntN(len(formats))]}
	}
	return d.constrain(fields{"type": d.pick("string", "string", "integer", "number", "boolean")})
}

func (d schemaGenerator) mapping(depth int) fields {
	properties := fields{"a": d.schema(depth - 1), "b": d.schema(depth - 1)}
	if d.oneIn(3) {
		properties["c"] = fields{"type": "string", "default": "a", "nullable": d.oneIn(2)}
	}
	schema := d.constrain(fields{"type": "object", "properties": properties})
	if d.oneIn(5) {
		schema["x-kubernetes-preserve-unknown-fields"] = true
	}
	return schema
}

func (d schemaGenerator) schema(depth int) (schema fields) {
	switch d.IntN(4 + 8*min(depth, 1)) {
	case 0:
		return fields{"x-kubernetes-int-or-string": true}
	case 1, 2, 3:
		schema = d.scalar()
	case 4, 5, 6:
		schema = d.mapping(depth)
	case 7:
		schema = d.constrain(fields{"type": "object", "additionalProperties": d.schema(depth - 1)})
	case 8:
		schema = d.constrain(fields{"type": "array", "items": d.schema(depth - 1)})
	case 9:
		schema = d.constrain(fields{"type": "array", "x-kubernetes-list-type": "set", "items": d.scalar()})
	default:
		item := fields{"type": "object", "required": []any{"k"}, "properties": fields{
			"k": fields{"type": "string"}, "c": fields{"type": "string", "default": "a"}, "a": d.schema(depth - 1),
		}}
		keys := d.pick([]any{"k"}, []any{"k", "c"})
		schema = d.constrain(fields{"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys, "items": item})
	}
	schema["nullable"] = d.oneIn(6)
	return schema
}

func (d schemaGenerator) value(schema object.Object) any {
	if schema["type"] == nil || d.oneIn(25) {
		return d.pick(nil, "a", "b", 1, 2, 1.5, true, []any{}, fields{"z": 1})
	}
	switch schema["type"] {
	case "object":
		value := fields{}
		for _, key := range []string{"a", "b", "c", "k"} {
			if inner := schemaOf(schema, key); inner != nil && !d.oneIn(5) || d.oneIn(10) {
				value[key] = d.value(inner)
			}
		}
		return value
	case "array":
		items := make([]any, d.IntN(4))
		for i := range items {
			items[i] = d.value(schema.Map("items"))
		}
		return items
	case "string":
		return d.pick(samples[schema.String("format")]...)
	case "number":
		return d.pick(0, 0.3, 0.75, 1, 1.5, 2, 3, 4.5)
	case "integer":
		return d.IntN(6)
	}
	return d.oneIn(2)
}

func schemaOf(mapping object.Object, key string) fields {
	if declared := mapping.Map("properties", key); declared != nil {
		return declared
	}
	return mapping.Map("additionalProperties")
}

// edit changes a small part of a value. The rest stays as it is, to exercise the server's validation ratcheting, which
// accepts invalid fields that are unchanged.
func (d schemaGenerator) edit(schema object.Object, value any) any {
	switch v := object.CopyValue(value).(type) {
	case fields:
		if key := d.pick("a", "b", "c").(string); d.oneIn(5) {
			delete(v, key)
		} else {
			v[key] = d.edit(schemaOf(schema, key), v[key])
		}
		return v
	case []any:
		if len(v) == 0 || d.oneIn(3) {
			return append(v, d.value(schema.Map("items")))
		}
		if v[0] = d.edit(schema.Map("items"), v[0]); d.oneIn(3) {
			slices.Reverse(v)
		}
		return v
	}
	if d.oneIn(2) {
		return value
	}
	return d.value(schema)
}

func (d schemaGenerator) name() any {
	if d.oneIn(20) {
		return d.pick("Upper", "under_score", "dash-", "a.b")
	}
	return "new"
}

func (d schemaGenerator) labels() any {
	if d.oneIn(15) {
		return d.pick(fields{"a": "1.0+build"}, fields{"a/b/c": "d"}, fields{"a": 1}, fields{"example.com/a": ""})
	}
	return fields{"a": "b"}
}
