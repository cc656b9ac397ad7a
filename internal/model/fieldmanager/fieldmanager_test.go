package fieldmanager

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestTheLastOfSomeWrites(t *testing.T) {
	for name, c := range map[string]struct {
		writes []string // each has a manager, an operation (apply, force or update), and a ConfigMap's data
		want   string   // the resulting data, or a part of the error
	}{
		"removes what it no longer applies": {[]string{"a apply {x: x, z: z}", "a apply {x: x}"}, `{"x":"x"}`},
		"keeps what another applies too":    {[]string{"a apply {x: x}", "b apply {x: x}", "a apply {z: z}"}, `{"x":"x","z":"z"}`},
		"keeps what an update has taken":    {[]string{"a apply {x: x}", "b update {x: b}", "a apply {z: z}"}, `{"x":"b","z":"z"}`},
		"conflicts with an apply":           {[]string{"a apply {x: a}", "b apply {x: b}"}, `1 conflict: conflict with "a": .data.x`},
		"conflicts with its own update":     {[]string{"a update {x: a}", "a apply {x: b}"}, `conflict with "a" using v1`},
		"takes a field by force":            {[]string{"a apply {x: a}", "b force {x: b}", "b apply {z: z}"}, `{"z":"z"}`},
	} {
		t.Run(name, func(t *testing.T) {
			var stored object.Object
			var err error
			for _, write := range c.writes {
				words := strings.SplitN(write, " ", 3)
				w, o := Writer{Manager: words[0]}, YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: %s}", words[2])
				if words[1] == "update" {
					w.Update(stored, o)
					stored = o
				} else {
					stored, err = w.Apply(stored, o, words[1] == "force")
				}
			}
			if err != nil {
				Contains(t, err, c.want)
			} else {
				Equal(t, name, JSON(stored["data"]), c.want)
			}
		})
	}
}

func TestOnlyKubectlTakesOverFromItsClientSideApply(t *testing.T) {
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {x: %s}}"
	stored := YAML(t, configMap, "old")
	stored.Set(JSON(stored), "metadata", "annotations", object.LastAppliedAnnotation)
	Writer{Manager: "kubectl-client-side-apply"}.Update(nil, stored)
	_, err := Writer{Manager: "other"}.Apply(stored, YAML(t, configMap, "new"), false)
	Contains(t, err, "kubectl-client-side-apply")
	applied, err := Writer{Manager: "kubectl"}.Apply(stored, YAML(t, configMap, "new"), false)
	Must(t, err)
	Contains(t, applied.Annotation(object.LastAppliedAnnotation), `"new"`)
}
