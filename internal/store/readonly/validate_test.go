package readonly

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestValidate(t *testing.T) {
	const (
		service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [%s]}}"
		pod     = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, %s}]}}"
		claim   = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {resources: {requests: {storage: %s}}}, " +
			"status: {phase: Bound, capacity: {storage: 2Gi}}}"
		named = "{apiVersion: %s, metadata: {name: 'a:B'}}"
	)
	for name, c := range map[string]struct{ object, before, after, refusal string }{
		"one port with no name":  {service, "", "{port: 1}", ""},
		"two ports with no name": {service, "", "{port: 1}, {port: 2}", "spec.ports[0].name: Required"},
		"a port's name twice":    {service, "", "{name: a, port: 1}, {name: a, port: 2}", "Duplicate"},
		"no image":               {pod, "", "args: [a]", "image: Required"},
		"two alternatives":       {pod, "", "image: a, env: [{name: A, value: a, valueFrom: {}}]", "with its alternative"},
		"a pod's image":          {pod, "image: a", "image: b", ""},
		"a pod's command":        {pod, "image: a", "image: a, command: [b]", "pod updates may not change fields"},
		"a claim grows":          {claim, "2Gi", "3Gi", ""},
		"a claim shrinks":        {claim, "2Gi", "1Gi", "can not be less"},
		"a ConfigMap's name":     {named, "", "v1, kind: ConfigMap", "metadata.name: Invalid"},
		"a role's name":          {named, "", "rbac.authorization.k8s.io/v1, kind: Role", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var stored object.Object
			if c.before != "" {
				stored = YAML(t, c.object, c.before)
			}
			if err := validate(stored, YAML(t, c.object, c.after)); c.refusal == "" {
				Must(t, err)
			} else {
				Contains(t, err, c.refusal)
			}
		})
	}
}
