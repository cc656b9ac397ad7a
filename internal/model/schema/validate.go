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

// Validate checks a custom resource against its schema as the API server does, except for CEL rules. Call
// Conform on both objects first; before is nil for a creation. An update may keep an invalid value unchanged,
// which Kubernetes calls ratcheting.
//
// Kubernetes' own validator is not used because it compiles regular expressions at program start, which would make
// every task start a millisecond (20%) slower. A test compares the results with those of a real server.
func (c CRDSchema) Validate(o, before object.Object) field.ErrorList {
	if c.node == nil {
		return nil
	}
	root := map[string]any(o)
	causes := c.validate(root, oldValue{map[string]any(before), before != nil}, nil)
	causes = append(causes, c.walk(root, nil, CRDSchema.validateEmbedded)...)
	// The server skips the check for duplicates entirely if the stored object already has one.
	if len(c.walk(map[string]any(before), nil, CRDSchema.validateUniqueness)) == 0 {
		causes = append(causes, c.walk(root, nil, CRDSchema.validateUniqueness)...)
	}
	return causes
}

// walk calls check on a value, and on each value inside it that has a schema.
func (c CRDSchema) walk(value any, at *field.Path, check func(CRDSchema, any, *field.Path) field.ErrorList) field.ErrorList {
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
			causes = append(causes, c.ListItemSchema().walk(item, at.Index(i), check)...)
		}
	}
	return causes
}

func (c CRDSchema) validate(value any, was oldValue, at *field.Path) field.ErrorList {
	if c.node == nil {
		return nil
	}
	causes := c.validateType(value, at)
	if len(causes) == 0 {
		causes = slices.Concat(c.validateEnum(value, at), c.validateContent(value, was, at), c.validateCombinators(value, at))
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

func (c CRDSchema) validateType(value any, at *field.Path) field.ErrorList {
	is, wanted := jsonType(value), c.node.String("type")
	if c.node.Bool("x-kubernetes-int-or-string") && is != "integer" {
		wanted = "string"
	}
	if wanted == "" || is == wanted || wanted == "number" && is == "integer" || value == nil && c.IsNullable() {
		return nil
	}
	// The server accepts an array for a field that has a string format, so the prediction does too.
	if _, hasFormat := c.format(); hasFormat && is == "array" {
		return nil
	}
	return field.ErrorList{field.TypeInvalid(at, is, "must be of type "+wanted)}
}

// validateEnum returns an error if a value is not in the schema's enum. Like the server, it rejects null even if the field
// is nullable or the enum lists null.
func (c CRDSchema) validateEnum(value any, at *field.Path) field.ErrorList {
	choices := c.node.List("enum")
	if len(choices) == 0 || value != nil && slices.ContainsFunc(choices, func(choice any) bool { return object.Equal(choice, value) }) {
		return nil
	}
	return field.ErrorList{field.Invalid(at, value, "supported values: "+string(object.CanonicalJSON(choices)))}
}

func (c CRDSchema) validateContent(value any, was oldValue, at *field.Path) (causes field.ErrorList) {
	switch v := value.(type) {
	case map[string]any:
		return c.validateFields(v, was, at)
	case []any:
		causes = c.validateBounds(at, int64(len(v)), "minItems", "maxItems")
		oldValues := c.oldItems(v, was)
		for i, item := range v {
			causes = append(causes, c.ListItemSchema().validate(item, oldValues[i], at.Index(i))...)
		}
	case string:
		causes = append(c.validateBounds(at, int64(utf8.RuneCountInString(v)), "minLength", "maxLength"), c.validateFormat(v, at)...)
		if matches, err := regexp.MatchString(c.node.String("pattern"), v); err == nil && !matches {
			causes = append(causes, field.Invalid(at, v, fmt.Sprintf("should match '%s'", c.node.String("pattern"))))
		}
	case int64, float64:
		causes = append(c.validateBounds(at, v, "minimum", "maximum"), c.validateMultipleOf(v, at)...)
	}
	return causes
}

func (c CRDSchema) validateFields(fields map[string]any, was oldValue, at *field.Path) field.ErrorList {
	causes := c.validateBounds(at, int64(len(fields)), "minProperties", "maxProperties")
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

// validateCombinators validates a value against allOf, anyOf, oneOf and not. Inside those keywords the server validates
// unchanged values too.
func (c CRDSchema) validateCombinators(value any, at *field.Path) (causes field.ErrorList) {
	if value == nil {
		return nil
	}
	for _, node := range c.node.MapsAt("allOf") {
		causes = append(causes, CRDSchema{node: node}.validate(value, oldValue{}, at)...)
	}
	refuse := func(reason string) { causes = append(causes, field.Invalid(at, jsonType(value), reason)) }
	if nodes := c.node.MapsAt("anyOf"); len(nodes) > 0 {
		if possible, _ := countAccepting(value, at, nodes...); possible == 0 {
			refuse("must validate at least one schema (anyOf)")
		}
	}
	if nodes := c.node.MapsAt("oneOf"); len(nodes) > 0 {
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

// countAccepting returns how many of the schemas may accept a value, and how many certainly do. A schema is uncertain
// if it has a string format that this package does not check.
func countAccepting(value any, at *field.Path, nodes ...object.Object) (possible, certain int) {
	for _, node := range nodes {
		if len(CRDSchema{node: node}.validate(value, oldValue{}, at)) == 0 {
			if possible++; !hasUncheckedFormat(map[string]any(node)) {
				certain++
			}
		}
	}
	return possible, certain
}
