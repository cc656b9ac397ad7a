package differential

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const idleWorkload = `{metadata: {labels: {tier: web}}, spec: {selector: {matchLabels: {a: b}}, ` +
	`template: {metadata: {labels: {a: b}}, spec: {nodeSelector: {no-such: node}, containers: [{name: a, image: "lab.test/a:1"}]}}}}`

func TestJSONPatch(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Kinds: []string{"ConfigMap"},
		Tasks: `
- k8s: {kind: ConfigMap, name: c, namespace: "{{ ns }}", definition: {data: {a: "1"}}}
- k8s_json_patch: {kind: ConfigMap, name: c, namespace: "{{ ns }}", patch: [{op: copy, from: /data/a, path: /data/b}]}
  check_mode: true
- k8s_json_patch: {kind: ConfigMap, name: c, namespace: "{{ ns }}",
    patch: [{op: add, path: /data/a~1, value: x}, {op: move, from: /data/a~1, path: /data/c}], hidden_fields: [data.a]}
- k8s_json_patch: {kind: ConfigMap, name: c, namespace: "{{ ns }}", patch: [{op: test, path: /data/c, value: x}], wait: true}
  diff: true
- k8s_json_patch: {kind: ConfigMap, name: c, namespace: "{{ ns }}", patch: [{op: test, path: /data/c, value: other}]}
- k8s_json_patch: {kind: ConfigMap, name: none, namespace: "{{ ns }}", patch: []}
`,
		Allowed: []testenv.ExpectedDifference{{Path: `r[45].msg`, Documented: "Error messages are sentences"}},
	})
}

func TestScale(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Tasks: `
- k8s: {kind: ReplicaSet, name: a, namespace: "{{ ns }}", definition: ` + idleWorkload + `}
- k8s: {kind: ReplicaSet, name: b, namespace: "{{ ns }}", definition: ` + idleWorkload + `}
- k8s_scale: {kind: ReplicaSet, name: a, namespace: "{{ ns }}", replicas: 2, wait: false}
- k8s_scale: {kind: ReplicaSet, name: a, namespace: "{{ ns }}", replicas: 2}
- k8s_scale: {kind: ReplicaSet, name: a, namespace: "{{ ns }}", replicas: 3, current_replicas: 7}
- k8s_scale: {kind: ReplicaSet, name: a, namespace: "{{ ns }}", replicas: 3, resource_version: "7"}
- k8s_scale: {kind: ReplicaSet, namespace: "{{ ns }}", label_selectors: [tier=web], replicas: 0, wait_sleep: 1}
- k8s_scale: {kind: ReplicaSet, namespace: "{{ ns }}", label_selectors: [tier=none], replicas: 0}
- k8s_scale: {kind: ReplicaSet, namespace: "{{ ns }}", replicas: 1}
  check_mode: true
- k8s_scale: {kind: ReplicaSet, namespace: "{{ ns }}", replicas: 1, current_replicas: 7, continue_on_error: true}
- k8s_scale: {definition: {kind: ReplicaSet, metadata: {name: a, namespace: "{{ ns }}"}}, replicas: 1, wait: false}
- k8s: {kind: Job, name: j, namespace: "{{ ns }}", definition: {spec: {suspend: true,
    template: {spec: {restartPolicy: Never, containers: [{name: a, image: "lab.test/a:1"}]}}}}}
- k8s_scale: {kind: Job, name: j, namespace: "{{ ns }}", replicas: 2}
`,
		Volatile:  `.*controller-uid`,
		Unsettled: `.*result\.status\b.*`,
	})
}

func TestRollback(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Tasks: `
- k8s: {kind: Deployment, name: w, namespace: "{{ ns }}",
    definition: "{{ workload | combine({'spec': {'replicas': 0}}, recursive=true) }}", wait: true, wait_sleep: 1}
  vars: {workload: ` + idleWorkload + `}
- k8s_rollback: {kind: Deployment, api_version: apps/v1, name: w, namespace: "{{ ns }}"}
- k8s: {kind: Deployment, name: w, namespace: "{{ ns }}",
    definition: {spec: {template: {spec: {containers: [{name: a, image: "lab.test/a:2"}]}}}}, wait: true, wait_sleep: 1}
- k8s_rollback: {kind: Deployment, api_version: apps/v1, name: w, namespace: "{{ ns }}"}
- k8s: {kind: DaemonSet, name: w, namespace: "{{ ns }}", definition: ` + idleWorkload + `, wait: true, wait_sleep: 1}
- k8s: {kind: DaemonSet, name: w, namespace: "{{ ns }}",
    definition: {spec: {template: {spec: {containers: [{name: a, image: "lab.test/a:2"}]}}}}, wait: true, wait_sleep: 1}
- k8s_rollback: {kind: DaemonSet, api_version: apps/v1, name: w, namespace: "{{ ns }}"}
- k8s_rollback: {kind: DaemonSet, api_version: apps/v1, name: none, namespace: "{{ ns }}"}
- k8s_rollback: {kind: ConfigMap, name: kube-root-ca.crt, namespace: "{{ ns }}"}
`,
		Unsettled: `.*\.(status\b.*|metadata.generation|(result|resources).metadata.annotations.*)`,
	})
}

func TestService(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Kinds: []string{"Service"},
		Tasks: `
- k8s_service: {name: s, namespace: "{{ ns }}", ports: [{port: 80}], selector: {a: b}}
- k8s_service: {name: s, namespace: "{{ ns }}", ports: [{port: 80}], selector: {a: b}}
- k8s_service: {name: s, namespace: "{{ ns }}", ports: [{port: 81, name: x}], selector: {a: c},
    definition: {metadata: {name: other, labels: {q: r}}, spec: {selector: {a: d, e: f}, ports: [{port: 82}]}}}
- k8s_service: {name: s, namespace: "{{ ns }}", definition: {spec: {type: NodePort, selector: {a: b}, ports: [{port: 83, name: z}]}}}
- k8s_service: {name: s, namespace: "{{ ns }}", ports: [{port: 83, name: z}], selector: {a: b}}
- k8s_service: {name: s, namespace: "{{ ns }}", ports: [{port: 84, name: w}], merge_type: [merge]}
- k8s: {kind: Service, name: s, namespace: "{{ ns }}", definition: {spec: {ports: [{port: 85}]}}}
- k8s_service: {name: applied, namespace: "{{ ns }}", ports: [{port: 80}], apply: true}
- k8s_service: {name: applied, namespace: "{{ ns }}", state: absent}
- k8s_service: {name: applied, namespace: "{{ ns }}", state: absent}
`,
		Volatile: `.*\.nodePort`,
	})
}

func TestNodes(t *testing.T) {
	compare(t, testenv.DifferentialScenario{
		Kinds: []string{"Pod"},
		Tasks: `
- k8s: {definition: [{kind: Node, metadata: {name: "{{ ns }}"}}, {kind: ServiceAccount, metadata: {name: runner, namespace: "{{ ns }}"}}]}
- k8s_taint: {name: "{{ ns }}", taints: [{key: a, value: "1", effect: NoSchedule}], replace: true}
- k8s_taint: {name: "{{ ns }}", taints: [{key: a, value: "1", effect: NoSchedule}]}
- k8s_taint: {name: "{{ ns }}", taints: [{key: a, value: "2", effect: NoSchedule}, {key: a, effect: PreferNoSchedule}]}
- k8s_taint: {name: "{{ ns }}", state: absent, taints: [{key: a}]}
- k8s_taint: {name: "{{ ns }}", state: absent, taints: [{key: a}]}
- k8s_taint: {name: none, taints: []}
- k8s_drain: {name: "{{ ns }}", state: cordon}
- k8s_drain: {name: "{{ ns }}"}
- k8s_drain: {name: "{{ ns }}", state: uncordon}
- k8s: {kind: Pod, name: p, namespace: "{{ ns }}", definition: {spec: {nodeName: "{{ ns }}", serviceAccountName: runner,
    automountServiceAccountToken: false, terminationGracePeriodSeconds: 0, containers: [{name: a, image: "lab.test/a:1"}]}}}
- k8s_drain: {name: "{{ ns }}"}
- k8s_drain: {name: "{{ ns }}", delete_options: {force: true}}
  check_mode: true
- k8s_drain: {name: "{{ ns }}", delete_options: {force: true}, pod_selectors: [no=such]}
- k8s_drain: {name: "{{ ns }}", delete_options: {force: true, wait_timeout: 60, wait_sleep: 1}}
- k8s_drain: {name: none}
`,
		Volatile: `.*\.(creation_timestamp|resource_version)`,
		// Each side also has a null for every field that its version of the Node type knows.
		Unsettled: `r[1-5].result.(metadata.(annotations|managed_fields).*|status.*|spec.pod_preemption_policy)`,
		Allowed:   []testenv.ExpectedDifference{{Path: `r12.(changed|msg|result|skipped)`, Documented: "`k8s_drain` in check mode"}},
	})
}
