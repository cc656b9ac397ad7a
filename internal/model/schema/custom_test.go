package schema

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhetherAPublishedSchemaIsStillTheOldOne(t *testing.T) {
	const (
		small    = `{"properties": {"a": {"type": "string"}}}`
		large    = `{"properties": {"a": {"type": "string"}, "b": {"x-kubernetes-int-or-string": true}}}`
		unfolded = `{"properties": {"a": {"type": "string"},
  "b": {"x-kubernetes-int-or-string": true, "anyOf": [{"type": "integer"}]}, "kind": {}}}`
	)
	parse := func(text string) CRDSchema {
		node, err := object.Decode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return CRDSchema{node: node}
	}
	for name, c := range map[string]struct {
		old, current, published CRDSchema
		want                    bool
	}{
		"a field is not there yet":        {parse(small), parse(large), parse(small), true},
		"a new field is there, rewritten": {parse(small), parse(large), parse(unfolded), false},
		"a dropped field is still here":   {parse(large), parse(small), parse(unfolded), true},
		"a dropped field has gone":        {parse(large), parse(small), parse(small), false},
		"an enum has not grown yet":       {parse(`{"enum": [1]}`), parse(`{"enum": [1, 2]}`), parse(`{"enum": [1]}`), true},
		"nothing is published":            {parse(small), parse(large), CRDSchema{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.published.IsOlderSchema(c.old, c.current); got != c.want {
				t.Errorf("%s: got %v", name, got)
			}
		})
	}
}
