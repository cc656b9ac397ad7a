package k8s

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAKeyDroppedAfterAMoveToServerSideApply(t *testing.T) {
	const both, one = "kind: ConfigMap, name: c, definition: {data: {colour: red, legacy: x}}",
		"kind: ConfigMap, name: c, definition: {data: {colour: red}}"
	onBoth(t, func(t *testing.T, l *lab) {
		l.run("apply: true, " + both)
		l.run("kind: ConfigMap, name: c, definition: {data: {patched: x}}")
		l.run(ssa + ", " + both)
		preview, real := l.check(ssa+", "+one), l.expectChange(ssa+", "+one)
		Equal(t, "the preview", preview["diff"], real["diff"])
		Equal(t, "data", l.get("ConfigMap", "c")["data"], map[string]any{"colour": "red", "patched": "x"})
		Lacks(t, l.get("ConfigMap", "c"), "hawser-switch")
	})
}

func TestAKeyThatAClientSideWriterMayStillWantIsNamed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ first, applied string }{
		"a manager of a few fields": {"apply: true", "colour: red, legacy: x"},
		"no record":                 {"state: present", "colour: red, legacy: x, size: s"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.run("%s, kind: ConfigMap, name: c, definition: {data: {colour: red, legacy: x, size: s}}", c.first)
			l.run("%s, kind: ConfigMap, name: c, definition: {data: {%s}}", ssa, c.applied)
			result := l.run("%s, kind: ConfigMap, name: c, definition: {data: {colour: red}}", ssa)
			Contains(t, result["warnings"], "a client-side write owns them: data.legacy")
			Equal(t, "keys", len(l.get("ConfigMap", "c").Map("data")), 3)
		})
	}
}

func TestAVariableDroppedAfterTheMoveRollsOnce(t *testing.T) {
	l := newLab(t)
	first := deployment("env: [{name: A, value: a}, {name: B, value: b}],", "", "paused: true,")
	l.run("apply: true, definition: " + first)
	l.run(ssa + ", definition: " + first)
	generation := l.get("Deployment", "web").Int("metadata", "generation")
	second := ssa + ", definition: " + deployment("env: [{name: A, value: a}, {name: C, value: c}],", "", "paused: true,")
	preview, real := l.check(second), l.expectChange(second)
	Equal(t, "the preview", preview["diff"], real["diff"])
	Equal(t, "variables", l.get("Deployment", "web").Get("spec", "template", "spec", "containers", "0", "env"),
		YAML(t, "k: [{name: A, value: a}, {name: C, value: c}]")["k"])
	Equal(t, "generation", l.get("Deployment", "web").Int("metadata", "generation"), generation+1)
}

func TestANamedPortTakesANewNumberAfterTheMove(t *testing.T) {
	t.Parallel()
	both := func(port int) string {
		return fmt.Sprintf("definition: [{kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: %d}]}}, %s]",
			port, deployment(fmt.Sprintf("ports: [{name: http, containerPort: %d}],", port), "", "paused: true,"))
	}
	for _, first := range []string{"apply: true", "state: present"} {
		for _, applies := range []int{0, 1} {
			t.Run(fmt.Sprint(first, applies), func(t *testing.T) {
				l := newLab(t)
				l.run(first + ", " + both(80))
				for range applies {
					l.run(ssa + ", " + both(80))
				}
				l.expectChange(ssa + ", " + both(81))
				ports := append(l.get("Service", "web").Objects("spec", "ports"),
					l.get("Deployment", "web").Objects("spec", "template", "spec", "containers", "0", "ports")...)
				Equal(t, "ports", []any{len(ports), ports[0]["port"], ports[1]["containerPort"]}, []any{2, 81, 81})
			})
		}
	}
}
