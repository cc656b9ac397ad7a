package preview

import (
	"fmt"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// The manager that created the object still owns a port, so the second server-side apply does not remove it. The task
// needs an extra patch, and the plan must include that patch.
func TestAPreviewKnowsWhoOwnsTheFieldsOfAnObjectThatItCreated(t *testing.T) {
	t.Parallel()
	const applies = "apply: true, server_side_apply: {field_manager: m, force_conflicts: true},"
	service := func(namespace, mode, team string, port int) string {
		return fmt.Sprintf(`
- k8s: {kind: Service, namespace: '{{ %s }}', name: web, %s
    definition: {metadata: {labels: {team: %s} }, spec: {type: NodePort, ports: [{name: a, port: %d}]} } }`, namespace, mode, team, port)
	}
	for name, c := range map[string]struct{ namespace, creation string }{
		"created":                    {"ns", ""},
		"created in a new namespace": {"fresh", ""},
		"applied in a new namespace": {"fresh", applies},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write(freshNamespace + service(c.namespace, c.creation, "blue", 1) +
				service(c.namespace, applies, "red", 1) + service(c.namespace, applies, "blue", 2))
			s.planAndApply("create Namespace NS-new", "create Service web", "update Service web", "update Service web")
		})
	}
}

func TestAPreviewFindsAConflictOnAnObjectThatItCreated(t *testing.T) {
	s := newSite(t)
	s.write(configMap("ns", "c", "1") + `
- k8s: {kind: ConfigMap, namespace: '{{ ns }}', name: c, apply: true, server_side_apply: {field_manager: m},
    definition: {data: {k: '2'} } }`)
	stdout, stderr := s.hawser(2, "diff")
	Contains(t, stdout+stderr, "conflict", ".data.k")
}
