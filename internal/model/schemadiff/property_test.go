package schemadiff

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func randomSchema(random *rand.Rand, depth int) map[string]any {
	schema := map[string]any{"description": "Says what the field is for."}
	switch shape := random.IntN(6); {
	case depth == 0:
		maps.Copy(schema, pick(random,
			map[string]any{"type": "string", "enum": []any{"a", "b"}, "default": "a"},
			map[string]any{"type": "integer", "minimum": int64(1), "x-kubernetes-validations": []any{map[string]any{"rule": "self > 1"}}},
			map[string]any{intOrString: true, "anyOf": []any{map[string]any{"type": "integer"}, map[string]any{"type": "string"}}},
			map[string]any{"type": "object", "additionalProperties": true},
			map[string]any{preserveUnknown: true}))
	case shape == 0:
		maps.Copy(schema, map[string]any{"type": "array", "items": randomSchema(random, depth-1), "x-kubernetes-list-type": "set"})
	case shape == 1:
		maps.Copy(schema, map[string]any{"type": "object", "additionalProperties": randomSchema(random, depth-1)})
	default:
		properties := map[string]any{}
		for _, name := range []string{"description", "type", "required", "metadata"} {
			properties[name] = randomSchema(random, depth-1)
		}
		maps.Copy(schema, map[string]any{"type": "object", "properties": properties, "required": []any{"type", "metadata"}})
	}
	if random.IntN(5) == 0 {
		schema[preserveUnknown] = true
	}
	return schema
}

func randomCRD(t *testing.T, random *rand.Rand, depth int) object.Object {
	crd := YAML(t, `{metadata: {labels: {a: b}}, spec: {scope: Cluster, names: {shortNames: [a, b]}, versions: [
		{name: v1, served: true, storage: true, subresources: {status: {}}, additionalPrinterColumns: [{name: Age, type: date}]},
		{name: v2, served: false, storage: false}]}}`)
	for _, version := range crd.MapsAt("spec", "versions") {
		version.Set(randomSchema(random, depth), "schema", "openAPIV3Schema")
	}
	return crd
}

// edits returns every single edit of a value: changing a scalar, adding or removing a key, and reversing or shortening
// a list.
func edits(value any, replace func(any)) (all []func()) {
	switch v := value.(type) {
	case map[string]any:
		all = append(all, func() { v["extra"] = map[string]any{"type": "string"} })
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, func() { delete(v, key) })
			all = append(all, edits(v[key], func(edited any) { v[key] = edited })...)
		}
	case []any:
		all = append(all, func() { slices.Reverse(v) }, func() { replace(v[1:]) })
		for i := range v {
			all = append(all, edits(v[i], func(edited any) { v[i] = edited })...)
		}
	case bool:
		all = append(all, func() { replace(!v) })
	default:
		all = append(all, func() { replace(fmt.Sprint(v, "x")) })
	}
	return all
}

func TestEverySingleEditIsMentioned(t *testing.T) {
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 0))
		before := randomCRD(t, random, random.IntN(3))
		after := before.Copy()
		pick(random, edits(map[string]any(after), nil)...)()
		if random.IntN(2) == 0 {
			before, after = after, before
		}
		diff := Compare(before, after)
		if isSilent := slices.Equal(diff.SummaryLines(), []string{"removes nothing"}); isSilent != object.Equal(before, after) {
			t.Fatalf("seed %d: the edit at %v gives %q", seed, object.DifferingPaths(before, after), diff.SummaryLines())
		}
	}
}

func TestALargeCRDIsComparedQuickly(t *testing.T) {
	before := randomCRD(t, rand.New(rand.NewPCG(1, 0)), 8)
	after := before.Copy()
	object.ReplaceScalars(after, func(scalar any) any {
		if scalar == "a" {
			return "c"
		}
		return scalar
	})
	start := time.Now()
	diff := Compare(before, after)
	if size, took := len(object.CanonicalJSON(before)), time.Since(start); size < 1<<20 || len(diff.Other) < 1000 || took > 5*time.Second {
		t.Errorf("a CRD of %d bytes gave %d changes in %v", size, len(diff.Other), took)
	}
}
