package node

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/engine/edit"
)

func TestEdits(t *testing.T) {
	const schedule, execute = "{key: a, value: old, effect: NoSchedule}", "{key: a, effect: NoExecute}"
	for name, c := range map[string]struct {
		edit edit.Func
		want string
	}{
		"a taint with the same key and effect is updated": {
			AddTaints([]Taint{{"a", "new", "NoSchedule"}}, false), "taints: [{key: a, value: new, effect: NoSchedule}, " + execute + "]",
		},
		"a taint with another key is added": {
			AddTaints([]Taint{{"b", "", "NoSchedule"}}, false), "taints: [" + schedule + ", " + execute + ", {key: b, effect: NoSchedule}]",
		},
		"a replacement removes the other taints":       {AddTaints([]Taint{{"a", "", "NoExecute"}}, true), "taints: [" + execute + "]"},
		"a removal ignores the value":                  {RemoveTaints([]Taint{{"a", "other", "NoSchedule"}}), "taints: [" + execute + "]"},
		"a removal without an effect matches them all": {RemoveTaints([]Taint{{Key: "a"}}), ""},
		"a cordon keeps the taints":                    {Cordon(true), "unschedulable: true, taints: [" + schedule + ", " + execute + "]"},
	} {
		got, err := c.edit(YAML(t, "{spec: {taints: [%s, %s]}}", schedule, execute))
		Must(t, err)
		Equal(t, name, got, YAML(t, "{spec: {%s}}", c.want))
	}
}
