package ready_test

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

func TestAnObjectThatIsAssumedToBeReadyPassesItsCheck(t *testing.T) {
	for name, c := range map[string]struct{ object, status string }{
		"a Deployment has all its replicas": {"apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3}", `"availableReplicas":3`},
		"a ReplicaSet has too":              {"apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 2}", `"readyReplicas":2`},
		"a new DaemonSet has one pod":       {"apiVersion: apps/v1, kind: DaemonSet", `"numberReady":1`},
		"a Job has all its completions":     {"apiVersion: batch/v1, kind: Job, spec: {completions: 4}", `"succeeded":4`},
		"a suspended Job does not complete": {"apiVersion: batch/v1, kind: Job, spec: {suspend: true}", `"type":"Suspended"`},
		"a finished Pod stays finished":     {"apiVersion: v1, kind: Pod, status: {phase: Succeeded}", `{"phase":"Succeeded"}`},
		"a claim is bound":                  {"apiVersion: v1, kind: PersistentVolumeClaim", `{"phase":"Bound"}`},
		"a CRD is established":              {"apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition", `"Established"`},
		"a new custom resource is Ready":    {"apiVersion: example.com/v1, kind: Widget", `"type":"Ready"`},
		"an operator's status is kept":      {"apiVersion: example.com/v1, kind: Widget, status: {a: b}", `{"a":"b"}`},
		"a ConfigMap gets no status":        {"apiVersion: v1, kind: ConfigMap", "null"},
	} {
		t.Run(name, func(t *testing.T) {
			o := YAML(t, "{metadata: {generation: 2}, %s}", c.object)
			ready.SetReadyStatus(o)
			Contains(t, o["status"], c.status)
			Equal(t, "the result of the check", ready.DefaultCheck(o), ready.ReadyResult)
		})
	}
}

func TestAWaitForAFieldShowsNoValueOfASecret(t *testing.T) {
	for name, c := range map[string]struct{ kind, path, want string }{
		"a Secret's data is masked":   {"Secret", "data.a", "{.data.a} is ***, which is not the value wanted"},
		"a Secret's type is shown":    {"Secret", "type", `{.type} is "Opaque", not "wanted"`},
		"a ConfigMap's data is shown": {"ConfigMap", "data.a", `{.data.a} is "hush", not "wanted"`},
	} {
		t.Run(name, func(t *testing.T) {
			field, err := ready.NewJSONPathCondition(c.path, "wanted")
			Must(t, err)
			Equal(t, "the reason",
				field.ReadinessCheck(0)(YAML(t, "{apiVersion: v1, kind: %s, type: Opaque, data: {a: hush}}", c.kind)).Reason,
				c.want)
		})
	}
}
