package object_test

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestWhereTwoObjectsDiffer(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		fields        string // the paths that Compare returns
		leaves        string // the deepest paths
	}{
		"equal objects have no differences": {"a: {b: [1]}", "a: {b: [1]}", "[]", "[]"},
		"an integer equals the same float":  {"a: 1", "a: 1.0", "[]", "[]"},
		"paths are sorted": {
			"c: 1, a: {z: 1, y: 1}", "b: 1, a: {z: 2, y: 2}", "[a.y a.z b c]", "[a.y a.z b c]",
		},
		"a list of the same length has differing items": {"a: [x, {b: 1}]", "a: [x, {b: 2}]", "[a]", "[a[1].b]"},
		"a list of another length differs as a whole":   {"a: [x]", "a: [x, y]", "[a]", "[a]"},
		"a new mapping has differing keys":              {"", "a: {b: 1, c: 2}", "[a]", "[a.b a.c]"},
		"a removed mapping has differing keys":          {"a: {b: 1}", "", "[a]", "[a.b]"},
		"a new empty mapping is a leaf":                 {"", "a: {}", "[a]", "[a]"},
		"a mapping that becomes a scalar is a leaf":     {"a: {b: 1}", "a: 1", "[a]", "[a]"},
		"only Compare tells null from a missing field":  {"a: null", "", "[a]", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := YAML(t, "{%s}", c.before), YAML(t, "{%s}", c.after)
			var fields []object.Path
			for _, d := range object.Compare(before, after) {
				fields = append(fields, d.Path)
			}
			Equal(t, "the fields", fmt.Sprint(fields), c.fields)
			Equal(t, "the leaves", fmt.Sprint(object.DifferingPaths(before, after)), c.leaves)
		})
	}
}

func TestADifferenceSaysWhichObjectHasTheField(t *testing.T) {
	Equal(t, "the differences", object.Compare(YAML(t, "{gone: null, kept: 1}"), YAML(t, "{kept: 2, new: 3}")), []object.Difference{
		{Path: object.Path{"gone"}, InBefore: true},
		{Path: object.Path{"kept"}, Before: int64(1), After: int64(2), InBefore: true, InAfter: true},
		{Path: object.Path{"new"}, After: int64(3), InAfter: true},
	})
}
