package drift

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestRestoration(t *testing.T) {
	const (
		wanted = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, paused: true}}"
		scaled = "managedFields: [{manager: %s, operation: Update, fieldsV1: {'f:spec': {'f:replicas': {}}}}]"
	)
	live := func(metadata, spec string) object.Object {
		return YAML(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, %s}, spec: {%s}}", metadata, spec)
	}
	for name, c := range map[string]struct {
		live    object.Object
		ignores []IgnoreRules
		want    string
	}{
		"as it should be":     {live("", "replicas: 2, paused: true"), nil, ""},
		"a field was added":   {live("", "replicas: 2, paused: true, minReadySeconds: 1"), nil, ""},
		"deleted":             {nil, nil, "Deployment web was deleted"},
		"a field was removed": {live("", "replicas: 2"), nil, "Deployment web was edited (spec.paused)"},
		"scaled by hand": {
			live(fmt.Sprintf(scaled, "kubectl"), "replicas: 5, paused: true"), nil, "Deployment web was edited (spec.replicas by kubectl)",
		},
		"scaled automatically": {live(fmt.Sprintf(scaled, "kube-controller-manager"), "replicas: 5, paused: true"), nil, ""},
		"an ignored field": {
			live("", "replicas: 5, paused: true"), []IgnoreRules{{Kind: "deployment", Fields: []object.Path{{"spec", "replicas"}}}}, "",
		},
		"another's ignored": {
			live("", "replicas: 5, paused: true"), []IgnoreRules{{Kind: "Deployment", Name: "db"}},
			"Deployment web was edited (spec.replicas)",
		},
		"an ignored deletion": {nil, []IgnoreRules{{Kind: "Deployment", Name: "web"}}, ""},
	} {
		got, definition := "", YAML(t, wanted)
		if !dropIgnored(c.ignores, definition, c.live) {
			m, err := repairMutation(object.MustBuiltinResource("Deployment"), c.live, definition, false, "")
			Must(t, err)
			if m != nil {
				got = describe(*changeOf(m)).String()
			}
		}
		Equal(t, name, got, c.want)
	}
}
