package differential

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// The cluster has no node, so no pod becomes ready, and a finalizer keeps each pod from being deleted.
func TestWaitsThatLastLongerThanInKubernetesCore(t *testing.T) {
	t.Parallel()
	c := SharedCluster(t, Newest)
	c.SkipWithoutControllers(t)
	const (
		template = `template: {metadata: {labels: {a: %[2]s}, finalizers: [example.com/hold]}, ` +
			`spec: {containers: [{name: a, image: "lab.test/a:1"}]}}`
		pods = `selector: {matchLabels: {a: %[2]s}}, ` + template
	)
	for _, tools := range []string{Incumbent, Newest} {
		ns := c.NewNamespace(t)
		for _, name := range []string{"one", "two"} {
			c.Apply(t, ns, `{kind: Deployment, metadata: {namespace: %[1]s, name: %[2]s}, spec: {`+pods+`}}`, ns, name)
		}
		Eventually(t, "two pods exist", func() bool { return len(c.ObjectNames(t, "Pod", ns)) == 2 })
		results, _ := Ansible{Tools: tools, Kubeconfig: c.Kubeconfig}.RunTasks(t, `
- k8s: {kind: ReplicaSet, namespace: %[1]s, name: a, wait: true, wait_timeout: 1, definition: {spec: {`+pods+`}}}
- k8s: {kind: StatefulSet, namespace: %[1]s, name: a, wait: true, wait_timeout: 4, wait_sleep: 1,
    definition: {spec: {updateStrategy: {type: OnDelete}, `+pods+`}}}
- k8s: {kind: Deployment, namespace: %[1]s, name: one, wait: true, wait_timeout: 4, wait_sleep: 1, definition: {spec: {replicas: 0}}}
- k8s_scale: {kind: Deployment, namespace: %[1]s, name: two, replicas: 0, wait_timeout: 4, wait_sleep: 1}`, ns, "other")
		for i, result := range results {
			if result.Bool("failed") != (tools == Newest) {
				t.Errorf("%s: task %d: failed is %v: %s", tools, i, result["failed"], result["msg"])
			}
		}
	}
}

func TestDiffOfSeveralUnchangedObjects(t *testing.T) {
	const write = `
- k8s: {namespace: "{{ ns }}", definition: [{kind: Secret, metadata: {name: a}}, {kind: Secret, metadata: {name: b}}]}`
	compare(t, DifferentialScenario{
		Tasks:   write + write + "\n  diff: true",
		Allowed: []ExpectedDifference{{Path: `r1.diff`, Documented: "With no change it is `[]`"}},
	})
}

func TestExecActsAsTheImpersonatedUser(t *testing.T) {
	t.Parallel()
	c := SharedCluster(t, Newest)
	for tools, want := range map[string]string{Incumbent: "Handshake status 404", Newest: `User "nobody" cannot get resource "pods/exec"`} {
		results, _ := Ansible{Tools: tools, Kubeconfig: c.Kubeconfig}.RunTasks(t, `
- k8s_exec: {pod: none, container: a, namespace: default, command: "true", impersonate_user: nobody}`)
		Contains(t, results[0]["msg"], want)
	}
}
