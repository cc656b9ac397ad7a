package ownership

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestPartManagedBy(t *testing.T) {
	const definition = "{data: {a: x, b: x}, selector: {a: x}, env: [{name: A, value: x}, {name: B, value: x}]}"
	for fields, want := range map[string]string{
		`{manager: helm, fieldsV1: {"f:data": {"f:a": {}}}}`: "{data: {a: x}}",
		`{manager: helm, fieldsV1: {"f:selector": {}}}`:      "{selector: {a: x}}",
		`{manager: helm, fieldsV1: {"f:env": {'k:{"name":"B"}': {"f:value": {}}}}}`: "" +
			"{env: [{name: B, value: x}]}",
		`{manager: operator, fieldsV1: {"f:data": {"f:a": {}}}}`:                                                   "{}",
		`{manager: helm, fieldsV1: {"f:data": {".": {}}}}, {manager: operator, fieldsV1: {"f:data": {"f:a": {}}}}`: "{data: {}}",
		"": definition,
	} {
		Equal(t, fields, FieldsManagedBy("helm", YAML(t, definition), YAML(t, "metadata: {managedFields: [%s]}", fields)), YAML(t, want))
	}
}
