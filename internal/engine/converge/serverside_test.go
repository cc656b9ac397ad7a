package converge_test

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAKeyDroppedAfterAMoveToServerSideApply(t *testing.T) {
	const both, one = "kind: ConfigMap, name: c, definition: {data: {colour: red, legacy: x}}",
		"kind: ConfigMap, name: c, definition: {data: {colour: red}}"
	OnNewestAndOldestKubernetes(t, func(t *testing.T, l *K8sFixture) {
		l.Run("apply: true, " + both)
		l.Run("kind: ConfigMap, name: c, definition: {data: {patched: x}}")
		l.Run(ServerSide + ", " + both)
		preview, real := l.RunInCheckMode(ServerSide+", "+one), l.ExpectChange(ServerSide+", "+one)
		Equal(t, "the preview", preview["diff"], real["diff"])
		Equal(t, "data", l.LiveObject("ConfigMap", "c")["data"], map[string]any{"colour": "red", "patched": "x"})
		Lacks(t, l.LiveObject("ConfigMap", "c"), "hawser-switch")
	})
}

func TestAKeyThatAClientSideWriterMayStillWantIsNamed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ first, applied string }{
		"a manager of a few fields": {"apply: true", "colour: red, legacy: x"},
		"no record":                 {"state: present", "colour: red, legacy: x, size: s"},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run("%s, kind: ConfigMap, name: c, definition: {data: {colour: red, legacy: x, size: s}}", c.first)
			l.Run("%s, kind: ConfigMap, name: c, definition: {data: {%s}}", ServerSide, c.applied)
			result := l.Run("%s, kind: ConfigMap, name: c, definition: {data: {colour: red}}", ServerSide)
			Contains(t, result["warnings"], "a client-side write owns them: data.legacy")
			Equal(t, "keys", len(l.LiveObject("ConfigMap", "c").Map("data")), 3)
		})
	}
}

func TestAVariableDroppedAfterTheMoveRollsOnce(t *testing.T) {
	l := NewK8sFixture(t)
	first := DeploymentYAML("env: [{name: A, value: a}, {name: B, value: b}],", "", "paused: true,")
	l.Run("apply: true, definition: " + first)
	l.Run(ServerSide + ", definition: " + first)
	generation := l.LiveObject("Deployment", "web").Int("metadata", "generation")
	second := ServerSide + ", definition: " + DeploymentYAML("env: [{name: A, value: a}, {name: C, value: c}],", "", "paused: true,")
	preview, real := l.RunInCheckMode(second), l.ExpectChange(second)
	Equal(t, "the preview", preview["diff"], real["diff"])
	Equal(t, "variables", l.LiveObject("Deployment", "web").Get("spec", "template", "spec", "containers", "0", "env"),
		YAML(t, "k: [{name: A, value: a}, {name: C, value: c}]")["k"])
	Equal(t, "generation", l.LiveObject("Deployment", "web").Int("metadata", "generation"), generation+1)
}

func TestANamedPortTakesANewNumberAfterTheMove(t *testing.T) {
	t.Parallel()
	both := func(port int) string {
		return fmt.Sprintf("definition: [{kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: %d}]}}, %s]",
			port, DeploymentYAML(fmt.Sprintf("ports: [{name: http, containerPort: %d}],", port), "", "paused: true,"))
	}
	for _, first := range []string{"apply: true", "state: present"} {
		for _, applies := range []int{0, 1} {
			t.Run(fmt.Sprint(first, applies), func(t *testing.T) {
				l := NewK8sFixture(t)
				l.Run(first + ", " + both(80))
				for range applies {
					l.Run(ServerSide + ", " + both(80))
				}
				l.ExpectChange(ServerSide + ", " + both(81))
				ports := append(l.LiveObject("Service", "web").MapsAt("spec", "ports"),
					l.LiveObject("Deployment", "web").MapsAt("spec", "template", "spec", "containers", "0", "ports")...)
				Equal(t, "ports", []any{len(ports), ports[0]["port"], ports[1]["containerPort"]}, []any{2, 81, 81})
			})
		}
	}
}
