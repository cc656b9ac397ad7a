package merge_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

func TestWhichNullsAreStored(t *testing.T) {
	custom := schema.FromCRD(YAML(t, `spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {
  plain: {}, nullable: {nullable: true}, free: {x-kubernetes-preserve-unknown-fields: true}}}}}]}`), "example.com/v1")
	inCRD := func(node string) string { return "spec: {versions: [{schema: {openAPIV3Schema: " + node + "}}]}" }
	for name, c := range map[string]struct {
		kind             kind
		freeForm         bool
		definition, want string
		stores           bool
	}{
		"a plain field":        {gadget, true, "plain: null", "", false},
		"a nullable field":     {gadget, false, "nullable: null", "nullable: null", true},
		"no schema":            {gadget, false, "free: {a: null}", "free: {}", false},
		"no schema, free form": {gadget, true, "free: {a: null}", "free: {a: null}", true},
		"a CRD's own default": {"apiextensions.k8s.io/v1 CustomResourceDefinition", false,
			inCRD("{title: null, properties: {default: {title: null, default: {a: null}}}}"),
			inCRD("{properties: {default: {default: {a: null}}}}"), true},
	} {
		t.Run(name, func(t *testing.T) {
			definition := c.kind.with(t, c.definition)
			merge.MarkNullsToStore(definition, custom, c.freeForm)
			Equal(t, "stores a null", merge.HasNullToStore(definition), c.stores)
			Equal(t, "created", merge.BodyForCreate(definition), c.kind.with(t, c.want))
			patched, err := merge.Patch(c.kind.with(t, ""), definition, c.kind.structure())
			Must(t, err)
			Equal(t, "patched in", patched, c.kind.with(t, c.want))
		})
	}
}

func TestNulledFindsItemsByTheirKey(t *testing.T) {
	live := pod.with(t, "spec: {hostname: x, containers: [{name: a, tty: true}, {name: b, tty: true}]}")
	definition := pod.with(t, "spec: {hostname: null, subdomain: null, containers: [{name: b, tty: null}]}")
	Equal(t, "fields", merge.FormatKeyedPaths(merge.FieldsSetToNull(live, definition), live),
		[]string{"spec.containers[1].tty", "spec.hostname"})
}
