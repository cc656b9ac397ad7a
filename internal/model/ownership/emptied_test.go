package ownership

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
)

const gadget = "apiVersion: example.test/v1, kind: Gadget, "

func TestDroppedFromEmptied(t *testing.T) {
	const fields = "metadata: {labels: {a: x}}, data: {a: x, b: x}, ports: [{name: a}]"
	const owned = `'f:metadata': {'f:labels': {'f:a': {}}}, 'f:data': {'f:a': {}}, 'f:ports': {'k:{"name":"a"}': {'f:name': {}}}`
	for name, c := range map[string]struct{ kind, definition, want string }{
		"a mapping, without another's key": {gadget, "data: {}", "data.a"},
		"a keyed list":                     {gadget, "ports: []", "ports[0]"},
		"a mapping that gets another key":  {gadget, "data: {c: x}", ""},
		"a mapping that is dropped":        {gadget, "", ""},
		"labels":                           {gadget, "metadata: {labels: {}}", ""},
		"a built-in kind":                  {configMap, "data: {}", ""},
	} {
		live := parse(t, c.kind+fields, applied("m", owned), applied("other", "'f:data': {'f:b': {}}"))
		Equal(t, name, strings.Join(merge.Names(DroppedFromEmptied(live, parse(t, c.kind+c.definition), "m"), live), " "), c.want)
	}
}

func TestWithEmptiedParents(t *testing.T) {
	const inner = "'f:spec': {'f:inner': {'.': {}}}"
	removed := []merge.Field{{{Name: "spec"}, {Name: "inner"}, {Name: "a"}}}
	for name, c := range map[string]struct{ keys, definition, writer, want string }{
		"the last key":            {"a: x", "spec: {}", "m", "spec.inner spec.inner.a"},
		"two levels":              {"a: x", "", "m", "spec spec.inner spec.inner.a"},
		"made by hand":            {"a: x", "spec: {}", "kubectl-edit", "spec.inner spec.inner.a"},
		"made by a controller":    {"a: x", "spec: {}", "operator", "spec.inner.a"},
		"still in the definition": {"a: x", "spec: {inner: {}}", "m", "spec.inner.a"},
		"another key stays":       {"a: x, b: x", "spec: {}", "m", "spec.inner.a"},
	} {
		live := parse(t, gadget+"spec: {inner: {"+c.keys+"}}", updated(c.writer, inner))
		Equal(t, name, strings.Join(merge.Names(WithEmptiedParents(live, parse(t, c.definition), removed, "m"), live), " "), c.want)
	}
}
