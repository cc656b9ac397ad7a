package k8s

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestNullInsideAListItemIsAbsent(t *testing.T) {
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.expectChange("%s, definition: %s", mode, deployment(`resources: {limits: {cpu: null, memory: 1Gi}}, args: [a],`, "", ""))
			r := l.expectChange("%s, definition: %s", mode, deployment(`resources: {limits: {cpu: null, memory: null}}, args: null,`,
				`tolerations: [{key: a, operator: Exists, value: null}],`, "replicas: null,"))
			container := r.Objects("result", "spec", "template", "spec", "containers")[0]
			Equal(t, "resources and args", []any{container["resources"], container["args"]}, []any{map[string]any{}, nil})
		})
	}
}

func TestNullIsAValueWhereTheSchemaSaysSo(t *testing.T) {
	onBoth(t, func(t *testing.T, l *lab) {
		l.run("definition: %s", crd(`{type: object, properties: {
			when: {type: string, nullable: true, default: soon}, note: {type: string}, free: `+freeForm+`,
			list: {type: array, items: {type: object, properties: {at: {type: string, nullable: true}, by: {type: string}}}}}}`))
		limited := l.KubeconfigFor(t, "", l.LimitedUser(t, l.ns, `[{apiGroups: ["*"], resources: [gadgets], verbs: ["*"]}]`), "")
		for name, mode := range modes {
			args := "api_version: NS.example.com/v1, kind: Gadget, name: " + name + ", " + mode + ", definition: {spec: %s}"
			l.expectChange(args, `{when: now, note: x, free: {a: 1}, list: [{at: x, by: x}]}`)
			r := l.expectChange(args, `{when: null, note: null, free: {a: null}, list: [{at: null, by: null}]}`)
			free := `{}`
			if name == "force" || name == "ssa" {
				free = `{"a":null}`
			}
			Equal(t, name, JSON(r.Get("result", "spec")), `{"free":`+free+`,"list":[{"at":null}],"when":null}`)
		}
		// A user who may not read CRDs gets the schema from OpenAPI, which the server updates a moment after the CRD.
		l.Engine.Kubeconfig = limited
		Eventually(t, "a stored null", func() bool {
			return JSON(l.run(gadget+", definition: {spec: {when: null}}").Get("result", "spec")) == `{"when":null}`
		})
	})
}

func TestNullInACRDsOwnSchemaIsKept(t *testing.T) {
	l := newLab(t)
	definition := crd(`{type: object, description: null,
  properties: {default: {type: string, nullable: true, enum: [a, null], format: null},
		b: {type: object, default: {c: null}, properties: {c: {type: string, nullable: true}}}}}`)
	l.expectChange("definition: %s", definition)
	r := l.expectChange("apply: true, definition: %s", definition)
	Contains(t, r.Get("result", "spec"), `"enum":["a",null]`, `"default":{"c":null}`)
}

func TestNullOnAnotherManagersFieldIsAConflict(t *testing.T) {
	onBoth(t, func(t *testing.T, l *lab) {
		l.run("kind: ConfigMap, name: a, definition: {data: {theirs: x}}")
		const args = "kind: ConfigMap, name: a, apply: true, definition: {data: {theirs: null, ours: x}}, " +
			"server_side_apply: {field_manager: test, force_conflicts: %v}"
		r := l.fail(args, false)
		Contains(t, r["msg"], `conflict with "hawser": .data.theirs`, "set force_conflicts: true")
		Equal(t, "reason", r["reason"], "Conflict")
		Equal(t, "data after the conflict", l.get("ConfigMap", "a")["data"], map[string]any{"theirs": "x"})
		Equal(t, "data", l.expectChange(args, true).Get("result", "data"), map[string]any{"ours": "x"})

		// The server records the object's creator as the manager of defaulted fields, but a null on such a field must
		// not be a conflict.
		l.run("definition: %s", deployment("", "", ""))
		l.expectChange(ssa+", definition: %s", deployment("imagePullPolicy: null,", "", ""))
	})
}
