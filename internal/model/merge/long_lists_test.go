package merge

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// drawList generates a random list that has most of 60 items in their usual order, like an edited manifest.
func drawList(random *rand.Rand, item func(n int) map[string]any) []any {
	items := []any{}
	for n, has := 0, true; n < 60; n++ {
		if random.IntN(12) == 0 {
			has = !has
		}
		if has {
			items = append(items, item(n))
		}
	}
	for range random.IntN(3) {
		if len(items) > 0 {
			i, j := random.IntN(len(items)), random.IntN(len(items))
			items[i], items[j] = items[j], items[i]
		}
	}
	return items
}

func TestLongListsMergeInRunsAsTheyDoWhole(t *testing.T) {
	fieldType, _ := schema.TypeOfKind("v1", "Pod")
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		var pods []object.Object
		for range 3 {
			variables := drawList(random, func(n int) map[string]any {
				return map[string]any{"name": fmt.Sprint("V", n), "value": pick("a", "a", "b")}
			})
			volumes := drawList(random, func(n int) map[string]any {
				return map[string]any{"name": fmt.Sprint("v", n),
					pick("secret", "secret", "configMap"): map[string]any{pick("optional", "defaultMode"): true}}
			})
			pods = append(pods, object.Object{"spec": map[string]any{"volumes": volumes,
				"containers": []any{map[string]any{"name": "c", "env": variables}}}})
		}
		for count, merge := range map[int]mergeFunc{2: twoWay, 3: threeWay} {
			copies := func() mergeInputs { return mergeInputs{pods[0].Copy(), pods[1].Copy(), pods[2].Copy()}[:count] }
			want, err := merge(copies(), fieldType)
			Must(t, err)
			got, err := mergeInRuns(copies(), fieldType, merge)
			Must(t, err)
			if !object.Equal(got, want) {
				t.Fatalf("seed %d, %d states:\n got %s\nwant %s", seed, count, JSON(got), JSON(want))
			}
		}
	}
}
