package schema_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

func TestACustomResourceIsPrunedDefaultedAndValidated(t *testing.T) {
	crd := YAML(t, `spec: {versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
  required: [size], properties: {
  size: {type: integer, maximum: 9}, shape: {type: string, default: round, enum: [round, flat]}, port: {x-kubernetes-int-or-string: true},
  free: {type: object, x-kubernetes-preserve-unknown-fields: true},
  tags: {type: array, maxItems: 1, items: {type: string, pattern: '^a'}}}}}}}}]}`)
	for _, c := range []struct{ given, kept, unknown, refusal string }{
		{"size: 1", "size: 1, shape: round", "", ""},
		{"size: 1, shape: null, port: http, free: {a: b}, stray: 1", "size: 1, shape: round, port: http, free: {a: b}", "spec.stray", ""},
		{"shape: flat", "", "", "spec.size: Required"},
		{"size: 10", "", "", "its maximum is 9"},
		{"size: '1'", "", "", "must be of type integer"},
		{"size: 1, shape: square", "", "", "supported values"},
		{"size: 1, port: true", "", "", "must be of type string"},
		{"size: 1, tags: [a, a]", "", "", "its maxItems is 1"},
		{"size: 1, tags: [b]", "", "", "spec.tags[0]"},
	} {
		o := YAML(t, "{apiVersion: g/v1, kind: Widget, metadata: {name: w}, spec: {%s}}", c.given)
		custom := schema.FromCRD(crd, "g/v1")
		unknown := custom.PruneAndDefault(o)
		causes := custom.Validate(o, nil)
		Equal(t, c.given+" is refused", len(causes) > 0, c.refusal != "")
		if Contains(t, unknown, c.unknown); len(causes) > 0 {
			Contains(t, causes.ToAggregate(), c.refusal)
		} else {
			Equal(t, c.given, o["spec"], YAML(t, "{%s}", c.kept))
		}
	}
}
