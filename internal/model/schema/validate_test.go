package schema_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

func TestWhichValuesASchemaRefuses(t *testing.T) {
	const keyed = `type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],
  items: {type: object, properties: {k: {type: string}, v: {type: integer, maximum: 1}}}`
	const set = "type: array, x-kubernetes-list-type: set, items: {type: integer, maximum: 5}"
	const either = "type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]"
	const embedded = "type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true"
	for name, c := range map[string]struct{ schema, before, value, refusal string }{
		"a repeated key":                    {keyed, "", "[{k: a}, {k: a}]", "Duplicate"},
		"a repeated item":                   {set, "", "[1, 1]", "Duplicate"},
		"a repeat after an old repeat":      {set, "[1, 1]", "[2, 2]", ""},
		"a multiple":                        {"type: number, multipleOf: 0.1", "", "0.3", ""},
		"a number that is not a multiple":   {"type: integer, multipleOf: 5", "", "7", "multiple of 5"},
		"a value that matches not":          {"type: string, not: {enum: [root]}", "", "root", "(not)"},
		"not, with an unchecked format":     {"type: string, not: {format: hostname}", "", "a_b", ""},
		"a value that matches one of oneOf": {either, "", "{a: x}", ""},
		"a value that matches two of oneOf": {either, "", "{a: x, b: x}", "(oneOf)"},
		"a date":                            {"type: string, format: date-time", "", "'2020-01-01T00:00:00Z'", ""},
		"an invalid date":                   {"type: string, format: date-time", "", "tomorrow", "date-time"},
		"a null item":                       {set, "", "[null]", "must be of type integer"},
		"an embedded object's kind":         {embedded, "", "{apiVersion: v1}", "must be a kind"},
		"an unchanged value":                {"type: integer, maximum: 1", "2", "2", ""},
		"a changed value":                   {"type: integer, maximum: 1", "2", "3", "maximum"},
		"an unchanged item with keys":       {keyed, "[{k: a, v: 2}]", "[{k: b}, {k: a, v: 2}]", ""},
		"an item whose key is a list":       {keyed, "[{k: []}]", "[{k: []}, {k: b}]", "must be of type string"},
		"an unchanged item without keys":    {set, "[6]", "[6, 1]", "maximum"},
	} {
		t.Run(name, func(t *testing.T) {
			crd := YAML(t, "spec: {versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {spec: {%s}}}}}]}", c.schema)
			var before object.Object
			if c.before != "" {
				before = YAML(t, "{kind: Box, spec: %s}", c.before)
			}
			causes := schema.FromCRD(crd, "g/v1").Validate(YAML(t, "{kind: Box, spec: %s}", c.value), before)
			if Equal(t, name+" is refused", len(causes) > 0, c.refusal != ""); len(causes) > 0 {
				Contains(t, causes.ToAggregate(), c.refusal)
			}
		})
	}
}

func TestWhichMetadataIsRefused(t *testing.T) {
	for metadata, isRefused := range map[string]bool{
		"name: a.b, namespace: ns, labels: {a/b: c}": false,
		"generateName: box-":                         false,
		"name: Bad_Name":                             true,
		"name: a, labels: {version: 1.0+build}":      true,
		"name: a, labels: {version: 1}":              true,
		"name: a, annotations: {a b: c}":             true,
	} {
		Equal(t, metadata, len(schema.ValidateMetadata(YAML(t, "metadata: {%s}", metadata))) > 0, isRefused)
	}
}
