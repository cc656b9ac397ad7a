package converge_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestNullInsideAListItemIsAbsent(t *testing.T) {
	for name, mode := range UpdateModeArgs {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.ExpectChange("%s, definition: %s", mode, DeploymentYAML(`resources: {limits: {cpu: null, memory: 1Gi}}, args: [a],`, "", ""))
			r := l.ExpectChange("%s, definition: %s", mode, DeploymentYAML(`resources: {limits: {cpu: null, memory: null}}, args: null,`,
				`tolerations: [{key: a, operator: Exists, value: null}],`, "replicas: null,"))
			container := r.MapsAt("result", "spec", "template", "spec", "containers")[0]
			Equal(t, "resources and args", []any{container["resources"], container["args"]}, []any{map[string]any{}, nil})
		})
	}
}

func TestNullIsAValueWhereTheSchemaSaysSo(t *testing.T) {
	OnNewestAndOldestKubernetes(t, func(t *testing.T, l *K8sFixture) {
		l.Run("definition: %s", GadgetCRD(`{type: object, properties: {
			when: {type: string, nullable: true, default: soon}, note: {type: string}, free: `+FreeFormSchema+`,
			list: {type: array, items: {type: object, properties: {at: {type: string, nullable: true}, by: {type: string}}}}}}`))
		limited := l.KubeconfigFor(t, "", l.NewUserWithRules(t, l.NS, `[{apiGroups: ["*"], resources: [gadgets], verbs: ["*"]}]`), "")
		for name, mode := range UpdateModeArgs {
			args := "api_version: NS.example.com/v1, kind: Gadget, name: " + name + ", " + mode + ", definition: {spec: %s}"
			l.ExpectChange(args, `{when: now, note: x, free: {a: 1}, list: [{at: x, by: x}]}`)
			r := l.ExpectChange(args, `{when: null, note: null, free: {a: null}, list: [{at: null, by: null}]}`)
			free := `{}`
			if name == "force" || name == "ssa" {
				free = `{"a":null}`
			}
			Equal(t, name, JSON(r.Get("result", "spec")), `{"free":`+free+`,"list":[{"at":null}],"when":null}`)
		}
		// A user who may not read CRDs gets the schema from OpenAPI, which the server updates a moment after the CRD.
		l.Engine.Kubeconfig = limited
		Eventually(t, "a stored null", func() bool {
			return JSON(l.Run(Gadget+", definition: {spec: {when: null}}").Get("result", "spec")) == `{"when":null}`
		})
	})
}

func TestNullInACRDsOwnSchemaIsKept(t *testing.T) {
	l := NewK8sFixture(t)
	definition := GadgetCRD(`{type: object, description: null,
  properties: {default: {type: string, nullable: true, enum: [a, null], format: null},
		b: {type: object, default: {c: null}, properties: {c: {type: string, nullable: true}}}}}`)
	l.ExpectChange("definition: %s", definition)
	r := l.ExpectChange("apply: true, definition: %s", definition)
	Contains(t, r.Get("result", "spec"), `"enum":["a",null]`, `"default":{"c":null}`)
}

func TestNullOnAnotherManagersFieldIsAConflict(t *testing.T) {
	OnNewestAndOldestKubernetes(t, func(t *testing.T, l *K8sFixture) {
		l.Run("kind: ConfigMap, name: a, definition: {data: {theirs: x}}")
		const args = "kind: ConfigMap, name: a, apply: true, definition: {data: {theirs: null, ours: x}}, " +
			"server_side_apply: {field_manager: test, force_conflicts: %v}"
		r := l.RunExpectingFailure(args, false)
		Contains(t, r["msg"], `conflict with "hawser": .data.theirs`, "set force_conflicts: true")
		Equal(t, "reason", r["reason"], "Conflict")
		Equal(t, "data after the conflict", l.LiveObject("ConfigMap", "a")["data"], map[string]any{"theirs": "x"})
		Equal(t, "data", l.ExpectChange(args, true).Get("result", "data"), map[string]any{"ours": "x"})

		// The server records the object's creator as the manager of defaulted fields, but a null on such a field must
		// not be a conflict.
		l.Run("definition: %s", DeploymentYAML("", "", ""))
		l.ExpectChange(ServerSide+", definition: %s", DeploymentYAML("imagePullPolicy: null,", "", ""))
	})
}
