package schema

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Validate judges a custom resource as the API server does, apart from CEL rules. Both objects must have been through
// Conform, and before is nil for a creation. An update may keep a value that is invalid, which Kubernetes calls ratcheting.
//
// The server's own validator compiles its regular expressions as it is loaded, which would add a millisecond, or a fifth,
// to the start of every task. A test compares the verdicts with those of a real server.
func (c Custom) Validate(o, before object.Object) field.ErrorList {
	if c.node == nil {
		return nil
	}
	root := map[string]any(o)
	causes := c.validate(root, former{map[string]any(before), before != nil}, nil)
	causes = append(causes, c.walk(root, nil, Custom.invalidEmbedded)...)
	if len(c.walk(map[string]any(before), nil, Custom.duplicates)) == 0 { // One old duplicate excuses all.
		causes = append(causes, c.walk(root, nil, Custom.duplicates)...)
	}
	return causes
}

// walk checks each value that has a schema.
func (c Custom) walk(value any, at *field.Path, check func(Custom, any, *field.Path) field.ErrorList) field.ErrorList {
	if c.node == nil {
		return nil
	}
	causes := check(c, value, at)
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			causes = append(causes, c.Field(key).walk(v[key], at.Child(key), check)...)
		}
	case []any:
		for i, item := range v {
			causes = append(causes, c.Item().walk(item, at.Index(i), check)...)
		}
	}
	return causes
}

func (c Custom) validate(value any, was former, at *field.Path) field.ErrorList {
	if c.node == nil {
		return nil
	}
	causes := c.wrongType(value, at)
	if len(causes) == 0 {
		causes = slices.Concat(c.notInEnum(value, at), c.invalidContent(value, was, at), c.alternatives(value, at))
	}
	if len(causes) > 0 && c.isUnchanged(value, was) {
		return nil
	}
	return causes
}

func jsonType(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if v != math.Trunc(v) {
			return "number"
		}
	}
	return "integer"
}

func (c Custom) wrongType(value any, at *field.Path) field.ErrorList {
	is, wanted := jsonType(value), c.node.String("type")
	if c.node.Bool("x-kubernetes-int-or-string") && is != "integer" {
		wanted = "string"
	}
	if wanted == "" || is == wanted || wanted == "number" && is == "integer" || value == nil && c.Nullable() {
		return nil
	}
	if _, hasFormat := c.format(); hasFormat && is == "array" { // The server overlooks this.
		return nil
	}
	return field.ErrorList{field.TypeInvalid(at, is, "must be of type "+wanted)}
}

// notInEnum refuses a null even where that is nullable or among the choices, as the server does.
func (c Custom) notInEnum(value any, at *field.Path) field.ErrorList {
	choices := c.node.List("enum")
	if len(choices) == 0 || value != nil && slices.ContainsFunc(choices, func(choice any) bool { return object.Equal(choice, value) }) {
		return nil
	}
	return field.ErrorList{field.Invalid(at, value, "supported values: "+string(object.Canonical(choices)))}
}

func (c Custom) invalidContent(value any, was former, at *field.Path) (causes field.ErrorList) {
	switch v := value.(type) {
	case map[string]any:
		return c.invalidFields(v, was, at)
	case []any:
		causes = c.bounds(at, int64(len(v)), "minItems", "maxItems")
		formers := c.formerItems(v, was)
		for i, item := range v {
			causes = append(causes, c.Item().validate(item, formers[i], at.Index(i))...)
		}
	case string:
		causes = append(c.bounds(at, int64(utf8.RuneCountInString(v)), "minLength", "maxLength"), c.wrongFormat(v, at)...)
		if matches, err := regexp.MatchString(c.node.String("pattern"), v); err == nil && !matches {
			causes = append(causes, field.Invalid(at, v, fmt.Sprintf("should match '%s'", c.node.String("pattern"))))
		}
	case int64, float64:
		causes = append(c.bounds(at, v, "minimum", "maximum"), c.notAMultiple(v, at)...)
	}
	return causes
}

func (c Custom) invalidFields(fields map[string]any, was former, at *field.Path) field.ErrorList {
	causes := c.bounds(at, int64(len(fields)), "minProperties", "maxProperties")
	for _, key := range c.node.List("required") {
		if _, given := fields[fmt.Sprint(key)]; !given {
			causes = append(causes, field.Required(at.Child(fmt.Sprint(key)), ""))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		causes = append(causes, c.Field(key).validate(fields[key], was.field(key), at.Child(key))...)
	}
	return causes
}

// alternatives checks allOf, anyOf, oneOf and not. The server does no ratcheting inside them.
func (c Custom) alternatives(value any, at *field.Path) (causes field.ErrorList) {
	if value == nil {
		return nil
	}
	for _, node := range c.node.Objects("allOf") {
		causes = append(causes, Custom{node: node}.validate(value, former{}, at)...)
	}
	refuse := func(reason string) { causes = append(causes, field.Invalid(at, jsonType(value), reason)) }
	if nodes := c.node.Objects("anyOf"); len(nodes) > 0 {
		if possible, _ := countAccepting(value, at, nodes...); possible == 0 {
			refuse("must validate at least one schema (anyOf)")
		}
	}
	if nodes := c.node.Objects("oneOf"); len(nodes) > 0 {
		if possible, certain := countAccepting(value, at, nodes...); possible == 0 || certain > 1 {
			refuse("must validate one and only one schema (oneOf)")
		}
	}
	if node := c.node.Map("not"); node != nil {
		if _, certain := countAccepting(value, at, node); certain > 0 {
			refuse("must not validate the schema (not)")
		}
	}
	return causes
}

// countAccepting counts the schemas that accept a value. It is not certain of one that has a format which is not checked here.
func countAccepting(value any, at *field.Path, nodes ...object.Object) (possible, certain int) {
	for _, node := range nodes {
		if len(Custom{node: node}.validate(value, former{}, at)) == 0 {
			if possible++; !hasUncheckedFormat(map[string]any(node)) {
				certain++
			}
		}
	}
	return possible, certain
}
