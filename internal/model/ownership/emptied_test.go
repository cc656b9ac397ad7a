package ownership

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
)

const gadget = "apiVersion: example.test/v1, kind: Gadget, "

func TestFieldsEmptiedByApply(t *testing.T) {
	const data, ports = "data: {a: x}", "ports: [{name: a}]"
	const owned = `'f:metadata': {'f:labels': {'f:a': {}}}, 'f:data': {'f:a': {}}, 'f:ports': {'k:{"name":"a"}': {'f:name': {}}}`
	for name, c := range map[string]struct{ kind, live, definition, theirs, want string }{
		"a mapping":                       {gadget, data, "data: {}", "", "data"},
		"a mapping emptied by a null":     {gadget, data, "data: {a: null}", "", "data"},
		"a keyed list":                    {gadget, ports, "ports: []", "", "ports"},
		"another manager's key":           {gadget, data, "data: {}", "'f:data': {'f:a': {}}", ""},
		"a key that nobody owns":          {gadget, "data: {a: x, b: x}", "data: {}", "", ""},
		"an item that nobody owns":        {gadget, "ports: [{name: a}, {name: b}]", "ports: []", "", ""},
		"a mapping that gets another key": {gadget, data, "data: {c: x}", "", ""},
		"a mapping that is dropped":       {gadget, data, "", "", ""},
		"a mapping that is empty already": {gadget, "data: {}", "data: {}", "", ""},
		"labels":                          {gadget, "metadata: {labels: {a: x}}", "metadata: {labels: {}}", "", ""},
		"a built-in kind":                 {configMap, data, "data: {}", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			live := parse(t, c.kind+c.live, applied("m", owned), applied("other", c.theirs))
			Equal(t, name, strings.Join(merge.FormatKeyedPaths(FieldsEmptiedByApply(live, parse(t, c.kind+c.definition), "m"), live), " "),
				c.want)
		})
	}
}

func TestParentsLeftEmpty(t *testing.T) {
	const inner = "'f:spec': {'f:inner': {'.': {}}}"
	removed := []merge.KeyedPath{{{Name: "spec"}, {Name: "inner"}, {Name: "a"}}}
	for name, c := range map[string]struct{ keys, definition, writer, want string }{
		"the last key":            {"a: x", "spec: {}", updated("m", inner), "spec.inner spec.inner.a"},
		"two levels":              {"a: x", "", updated("m", inner), "spec spec.inner spec.inner.a"},
		"made by hand":            {"a: x", "spec: {}", updated("kubectl-edit", inner), "spec.inner spec.inner.a"},
		"applied by hand":         {"a: x", "spec: {}", applied("kubectl", inner), "spec.inner.a"},
		"made by a controller":    {"a: x", "spec: {}", updated("operator", inner), "spec.inner.a"},
		"still in the definition": {"a: x", "spec: {inner: {}}", updated("m", inner), "spec.inner.a"},
		"another key stays":       {"a: x, b: x", "spec: {}", updated("m", inner), "spec.inner.a"},
	} {
		t.Run(name, func(t *testing.T) {
			live := parse(t, gadget+"spec: {inner: {"+c.keys+"}}", c.writer)
			all := append(ParentsLeftEmpty(live, parse(t, c.definition), removed, "m"), removed...)
			Equal(t, name, strings.Join(merge.FormatKeyedPaths(all, live), " "), c.want)
		})
	}
}
