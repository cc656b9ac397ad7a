package differential

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const handedOver = `
apiVersion: v1
kind: ConfigMap
metadata: {name: MODE, creationTimestamp: null, labels: {a: b}}
data: {page: "<a href=\"x\">&</a>\tZürich 東京", number: "1.10"}
---
apiVersion: v1
kind: Secret
metadata: {name: MODE}
stringData: {pin: "1234"}
---
apiVersion: v1
kind: Service
metadata: {name: MODE}
spec: {ports: [{port: 80, name: web}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: MODE}
spec:
  suspend: true
  schedule: "0 0 1 1 *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never,
    containers: [{name: a, image: "lab.test/a:1", resources: {limits: {cpu: 0.5}}}]}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "{{ ns }}-MODE"}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
`

// Either tool can take over the other's objects, and hand them back, with no change reported.
func TestHandingOver(t *testing.T) {
	const tasks = `
- k8s: {namespace: "{{ ns }}", definition: "{{ lookup('template', 'all.j2') | replace('MODE', 'patch') }}"}
- k8s: {namespace: "{{ ns }}", definition: "{{ lookup('template', 'all.j2') | replace('MODE', 'apply') }}", apply: true}
- k8s: {namespace: "{{ ns }}", definition: "{{ lookup('template', 'all.j2') | replace('MODE', 'ssa') }}",
    apply: true, server_side_apply: {field_manager: both}}
`
	for _, turns := range [][]string{
		{testenv.Incumbent, testenv.Newest, testenv.Incumbent}, {testenv.Newest, testenv.Incumbent, testenv.Newest},
	} {
		t.Run(turns[0]+" first", func(t *testing.T) {
			t.Parallel()
			c, dir := testenv.SharedCluster(t, testenv.Newest), t.TempDir()
			testenv.WriteFile(t, dir, "all.j2", handedOver)
			args := []string{"--diff", "-e", "ns=" + c.NewNamespace(t)}
			for turn, tools := range turns {
				results, _ := testenv.Ansible{Tools: tools, Kubeconfig: c.Kubeconfig, Dir: dir, Args: args}.RunTasks(t, tasks)
				for i, result := range results {
					for _, one := range result.MapsAt("result", "results") {
						if one.Bool("changed") != (turn == 0) {
							t.Errorf("turn %d (%s), task %d, %s: changed is %v: %s", turn, tools, i,
								one.String("result", "kind"), one["changed"], testenv.JSON(one["diff"]))
						}
					}
					testenv.Equal(t, "objects, or else "+result.String("msg"), len(result.List("result", "results")), 5)
				}
			}
		})
	}
}
