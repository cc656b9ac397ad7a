package differential

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// failure is a task that fails under both kubernetes.core and Hawser, and the phrases, separated by "|", that both
// messages must contain.
//
// These placeholders are replaced: NS is the namespace, READER is a user who may only read, NOBODY is a user with no
// rights, and LIMITED is a kubeconfig that may only get pods. FORBIDDEN, NOTFOUND and so on stand for a status reason
// and its code.
type failure struct{ task, phrases string }

const existing = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {k: v}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {k: v}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p},
  spec: {serviceAccountName: runner, containers: [{name: a, image: "lab.test/a:1"}, {name: b, image: "lab.test/a:1"}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: placed},
  spec: {serviceAccountName: runner, nodeName: NS, containers: [{name: a, image: "lab.test/a:1"}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: held, finalizers: [example.com/hold]}}
---
{apiVersion: v1, kind: Node, metadata: {name: NS}, spec: {unschedulable: true}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "lab.test/a:1"}]}}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS},
  rules: [{apiGroups: ["", apps], resources: [configmaps, pods, nodes, deployments, replicasets], verbs: [get, list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: NS},
  roleRef: {kind: ClusterRole, name: NS}, subjects: [{kind: User, name: NS}]}`

func compareFailures(t *testing.T, failures []failure, prepare ...func(c Cluster, ns string)) {
	t.Parallel()
	c := SharedCluster(t, Newest)
	ns := c.NewNamespace(t)
	limited := c.KubeconfigFor(t, "", c.NewUserWithRules(t, ns, `[{apiGroups: [""], resources: [pods], verbs: [get]}]`), "")
	fill := strings.NewReplacer(
		"NS", ns, "READER", "impersonate_user: "+ns, "NOBODY", "impersonate_user: nobody", "LIMITED", limited,
		"FORBIDDEN", `"reason":"Forbidden"|"code":403`, "NOTFOUND", `"reason":"NotFound"|"code":404`,
		"CONFLICT", `"reason":"Conflict"|"code":409`, "INVALID", `"reason":"Invalid"|"code":422`,
	).Replace
	c.Apply(t, ns, fill(existing))
	for _, step := range prepare {
		step(c, ns)
	}
	var tasks strings.Builder
	for _, f := range failures {
		tasks.WriteString("- " + fill(f.task) + "\n")
	}
	for side, tools := range EnvironmentsForPhraseTests() {
		dir := t.TempDir()
		WriteFile(t, dir, "broken.yml", "a: [")
		replicas := fmt.Sprint("replicas=", side+2) // Each tool gets another number, so each makes a change.
		results, _ := Ansible{Tools: tools, Kubeconfig: c.Kubeconfig, Dir: dir, Args: []string{"-e", replicas}}.RunTasks(t, tasks.String())
		for i, f := range failures {
			message := results[i].String("msg") + results[i].String("error", "msg")
			if sentence, _, _ := strings.Cut(message, "\n"); tools == Newest {
				Lacks(t, sentence, "kubernetes.core's words", `"" is invalid`)
			}
			for phrase := range strings.SplitSeq(fill(f.phrases), "|") {
				if !strings.Contains(message, phrase) {
					t.Errorf("%s: %s\nlacks %q in: %s", tools, f.task, phrase, message)
				}
			}
		}
	}
}

func TestPhrasesOfRefusedWrites(t *testing.T) {
	compareFailures(t, []failure{
		{`k8s: {kind: ConfigMap, name: a, namespace: NS, NOBODY}`, `Failed to retrieve requested object|FORBIDDEN`},
		{
			`k8s: {kind: ConfigMap, namespace: NS, state: absent, label_selectors: [a], NOBODY}`,
			`Failed to retrieve requested object|cannot list resource|FORBIDDEN`,
		},
		{`k8s: {kind: ConfigMap, name: c, namespace: NS, READER}`, `Failed to create object|FORBIDDEN`},
		{`k8s: {kind: ConfigMap, name: c, namespace: NS-not}`, `Failed to create object|NOTFOUND`},
		{`k8s: {kind: ConfigMap, name: c, namespace: NS-not, continue_on_error: true}`, `Failed to create object|NOTFOUND`},
		{`k8s: {kind: ConfigMap, name: C_, namespace: NS}`, `Failed to create object|is invalid: metadata.name|INVALID`},
		{
			`k8s: {kind: ConfigMap, name: c, namespace: NS, definition: {data: {k: 1}}}`,
			`Failed to create object|"reason":"BadRequest"|"code":400`,
		},
		{`k8s: {kind: ConfigMap, name: a, namespace: NS, definition: {data: {k: w}}}`, `Failed to patch object|field is immutable|INVALID`},
		{`k8s: {kind: ConfigMap, name: a, namespace: NS, definition: {data: {k: w}}, force: true}`, `Failed to replace object|INVALID`},
		{`k8s: {kind: ConfigMap, name: a, namespace: NS, definition: {data: {k: w}}, apply: true}`, `Failed to apply object|INVALID`},
		{`k8s: {kind: ConfigMap, name: c, namespace: NS, apply: true, READER}`, `Failed to apply object|FORBIDDEN`},
		{
			`k8s: {kind: ConfigMap, name: b, namespace: NS, definition: {data: {k: w}}, apply: true, ` +
				`server_side_apply: {field_manager: other}}`, `Failed to apply object|Apply failed with 1 conflict|CONFLICT`,
		},
		{
			`k8s: {kind: ConfigMap, name: b, namespace: NS, definition: {metadata: {resourceVersion: "1"}, data: {k: w}}}`,
			`Failed to patch object|the object has been modified|CONFLICT`,
		},
		{`k8s: {kind: ConfigMap, name: a, namespace: NS, state: absent, READER}`, `Failed to delete object|FORBIDDEN`},
		{
			`k8s: {kind: ConfigMap, name: a, namespace: NS, state: absent, delete_options: {preconditions: {uid: other}}}`,
			`Failed to delete object|CONFLICT`,
		},
		{
			`k8s: {kind: ConfigMap, name: a, namespace: NS, state: absent, READER, continue_on_error: true}`,
			`Failed to delete object|FORBIDDEN`,
		},
		{
			`k8s: {kind: ConfigMap, name: b, namespace: NS, apply: true, server_side_apply: {field_manager: "{{ 'm' * 200 }}"}}`,
			`Failed to apply object|is invalid: fieldManager|INVALID`,
		},
		{
			`k8s: {kind: Secret, name: held, namespace: NS, state: absent, wait: true, wait_timeout: 1, wait_sleep: 1}`,
			`"Secret" "held": Timed out waiting on resource`,
		},
		{
			`k8s: {kind: Deployment, name: d, namespace: NS, definition: {spec: {selector: {matchLabels: {a: c}}, ` +
				`template: {metadata: {labels: {a: c}}}}}}`, `Failed to patch object|field is immutable|INVALID`,
		},
	})
}

func TestPhrasesOfInputsAndReads(t *testing.T) {
	compareFailures(t, []failure{
		{`k8s: {src: missing.yml}`, `Could not find or access 'missing.yml'|on the Ansible Controller`},
		{`k8s: {template: missing.j2}`, `Could not find or access 'missing.j2'|on the Ansible Controller`},
		{`k8s: {src: broken.yml}`, `Failed to load resource definition`},
		{`k8s: {kind: ConfigMap, namespace: NS}`, `Failed to create object|name or generateName is required|INVALID`},
		{
			`k8s: {kind: Nope, api_version: example.com/v1, name: a}`,
			`Failed to find exact match for example.com/v1.Nope by [kind, name, singularName, shortNames]`,
		},
		{
			`k8s: {kind: Pod, name: p, namespace: NS, wait: true, wait_timeout: 1, wait_sleep: 1}`,
			`"Pod" "p": Timed out waiting on resource`,
		},
		{
			`k8s_info: {kind: Pod, name: p, namespace: NS, wait: true, wait_timeout: 1, wait_sleep: 1}`,
			`Failed to gather information about Pod(s) even after waiting for`,
		},
		{`k8s_info: {kind: Pod, name: p, namespace: NS, NOBODY}`, `Exception '403|Reason: Forbidden|FORBIDDEN`},
		{`k8s_info: {kind: Pod, namespace: NS, NOBODY}`, `Exception '403|Reason: Forbidden|FORBIDDEN`},
		{`k8s_service: {name: s, namespace: NS, ports: [{port: 0}]}`, `Failed to create object|INVALID`},
		{`ansible.builtin.debug: {msg: "{{ query('kubernetes.core.k8s', kind='Nope') }}"}`, `No matches found for`},
		{`ansible.builtin.debug: {msg: "{{ query('kubernetes.core.k8s') }}"}`, `Error: no Kind specified.`},
		{
			`ansible.builtin.debug: {msg: "{{ query('kubernetes.core.k8s', kind='Pod', label_selector='a b') }}"}`,
			`Reason: Bad Request|"reason":"BadRequest"|"code":400`,
		},
		{
			`ansible.builtin.debug: {msg: "{{ query('kubernetes.core.k8s', kind='Pod', impersonate_user='nobody') }}"}`,
			`Reason: Forbidden|FORBIDDEN`,
		},
		{
			`ansible.builtin.debug: {msg: "{{ query('kubernetes.core.k8s', src='missing.yml') }}"}`,
			`[Errno 2] No such file or directory: 'missing.yml'`,
		},
		{
			`ansible.builtin.debug: {msg: "{{ query('kubernetes.core.kustomize', dir='missing') }}"}`,
			`kustomize command failed|must build at directory`,
		},
	})
}

func TestPhrasesOfEdits(t *testing.T) {
	const patch = `patch: [{op: add, path: /data/x, value: z}]`
	compareFailures(t, []failure{
		{
			`k8s_json_patch: {kind: ConfigMap, name: c, namespace: NS, ` + patch + `}`,
			`ConfigMap c: Failed to retrieve requested object|NOTFOUND`,
		},
		{
			`k8s_json_patch: {kind: ConfigMap, name: b, namespace: NS, NOBODY, ` + patch + `}`,
			`ConfigMap b: Failed to retrieve requested object|FORBIDDEN`,
		},
		{`k8s_json_patch: {kind: ConfigMap, name: b, namespace: NS, READER, ` + patch + `}`, `Failed to patch existing object|FORBIDDEN`},
		{
			`k8s_json_patch: {kind: ConfigMap, name: b, namespace: NS, patch: [{op: remove, path: /data/none}]}`,
			`Failed to patch existing object|the server rejected our request|INVALID`,
		},
		{
			`k8s_json_patch: {kind: ConfigMap, name: b, namespace: NS, patch: [{op: add, path: /data/x, value: 1}]}`,
			`Failed to patch existing object|cannot unmarshal number|INVALID`,
		},
		{`k8s_scale: {kind: Deployment, name: none, namespace: NS, replicas: 2}`, `Failed to retrieve requested object|NOTFOUND`},
		{`k8s_scale: {kind: Deployment, name: d, namespace: NS, replicas: 2, NOBODY}`, `Reason: Forbidden|FORBIDDEN`},
		{`k8s_scale: {kind: Deployment, name: d, namespace: NS, replicas: 9, READER}`, `Scale request failed|FORBIDDEN`},
		{
			`k8s_scale: {kind: ConfigMap, name: a, namespace: NS, replicas: 2}`,
			`Failed to retrieve the available count for object kind=ConfigMap name=a namespace=NS.`,
		},
		{
			`k8s_scale: {kind: Deployment, name: d, namespace: NS, replicas: "{{ replicas }}", wait_timeout: 1, wait_sleep: 1}`,
			`Resource scaling timed out`,
		},
		{`k8s_rollback: {kind: ConfigMap, name: a, namespace: NS}`, `Cannot perform rollback on resource of kind ConfigMap`},
		{`k8s_rollback: {kind: Deployment, name: d, namespace: NS, NOBODY}`, `Exception '403|FORBIDDEN`},
		{`k8s_taint: {name: none, taints: [{key: a, effect: NoSchedule}]}`, `Node 'none' has not been found.`},
		{`k8s_taint: {name: NS, taints: [{key: a, effect: NoSchedule}], NOBODY}`, `Failed to retrieve node 'NS' due to: Forbidden`},
		{
			`k8s_taint: {name: NS, taints: [{key: a, effect: NoSchedule}], READER}`,
			`Failed to patch node due to: (403)|Reason: Forbidden|FORBIDDEN`,
		},
		{`k8s_taint: {name: NS, taints: [{key: a}]}`, `Failed to patch node due to|effect: Required value|INVALID`},
		{`k8s_drain: {name: none}`, `Node none not found.`},
		{`k8s_drain: {name: NS, NOBODY}`, `Failed to retrieve node 'NS' due to: Forbidden`},
		{`k8s_drain: {name: NS, state: uncordon, READER}`, `Failed to patch node due to: (403)|FORBIDDEN`},
	})
}

func TestPhrasesOfPods(t *testing.T) {
	compareFailures(t, []failure{
		{`k8s_drain: {name: NS}`, `Pod deletion errors: cannot delete Pods not managed by`},
		{`k8s_drain: {name: NS, delete_options: {force: true}, READER}`, `Failed to delete pod NS/placed due to|is forbidden`},
		{
			`k8s_drain: {name: NS, delete_options: {force: true, disable_eviction: true}, READER}`,
			`Failed to delete pod NS/placed due to|is forbidden`,
		},
		{
			`k8s_exec: {pod: none, namespace: NS, command: "true"}`,
			`Failed to execute on pod none due to|Handshake status 404 Not Found|NOTFOUND`,
		},
		{
			`k8s_exec: {pod: p, namespace: NS, command: "true"}`,
			`Failed to execute on pod p due to|Handshake status 400 Bad Request|"reason":"BadRequest"|does not have a host assigned`,
		},
		{`k8s_exec: {pod: p, namespace: NS, command: "true", kubeconfig: LIMITED}`, `Handshake status 403 Forbidden|FORBIDDEN`},
		{`k8s_log: {name: none, namespace: NS}`, `Pod NS/none not found.`},
		{`k8s_log: {name: p, namespace: NS}`, `Unable to retrieve log from Pod due to: a container name must be specified`},
		{`k8s_log: {name: p, container: a, namespace: NS, READER}`, `Unable to retrieve log from Pod due to|is forbidden`},
		{`k8s_log: {kind: Deployment, name: none, namespace: NS}`, `Reason: Not Found|NOTFOUND`},
		{`k8s_log: {label_selectors: [no=match], namespace: NS}`, `No pods in namespace NS matched selector no=match`},
		{`k8s_log: {label_selectors: [no=match], namespace: NS, NOBODY}`, `Reason: Forbidden|FORBIDDEN`},
		{
			`k8s_cp: {pod: none, namespace: NS, remote_path: /a, content: a}`,
			`Namespace=NS Kind=Pod Name=none: Failed requested object|NOTFOUND`,
		},
		{`k8s_cp: {pod: p, namespace: NS, remote_path: /a, content: a, NOBODY}`, `Failed requested object|FORBIDDEN`},
		{`k8s_cp: {pod: p, container: c, namespace: NS, remote_path: /a, content: a}`, `Pod has no container c`},
	})
}

func TestPhrasesOfDrainsAndRollbacks(t *testing.T) {
	const history = `
{apiVersion: apps/v1, kind: ReplicaSet,
  metadata: {name: r-%[1]d, labels: {r: x, pod-template-hash: h%[1]d}, annotations: {deployment.kubernetes.io/revision: "%[1]d"},
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: r, uid: %[2]s, controller: true}]},
  spec: {replicas: 0, selector: {matchLabels: {r: x}},
    template: {metadata: {labels: {r: x, pod-template-hash: h%[1]d}}, spec: {containers: [{name: a, image: "lab.test/a:%[1]d"}]}}}}`
	compareFailures(t, []failure{
		{
			`k8s_drain: {name: NS, delete_options: {force: true}}`,
			`Failed to delete pod NS/placed due to|Cannot evict pod as it would violate the pod's disruption budget`,
		},
		{`k8s_drain: {name: NS, impersonate_user: NS-nodes}`, `Failed to list pod from node NS due to: Forbidden`},
		{`k8s_rollback: {kind: Deployment, name: r, namespace: NS, READER}`, `Reason: Forbidden|FORBIDDEN`},
		{
			`k8s_cp: {pod: placed, namespace: NS, remote_path: /a, content: a, kubeconfig: LIMITED}`,
			`Handshake status 403 Forbidden|FORBIDDEN`,
		},
	}, func(c Cluster, ns string) {
		c.Apply(t, ns, `
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 1, selector: {}}}
---
{kind: ClusterRole, metadata: {name: %[1]s-nodes}, rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}
---
{kind: ClusterRoleBinding, metadata: {name: %[1]s-nodes},
  roleRef: {kind: ClusterRole, name: %[1]s-nodes}, subjects: [{kind: User, name: %[1]s-nodes}]}
---
{kind: Deployment, metadata: {name: r, annotations: {deployment.kubernetes.io/revision: "2"}},
  spec: {replicas: 0, selector: {matchLabels: {r: x}},
    template: {metadata: {labels: {r: x}}, spec: {containers: [{name: a, image: "lab.test/a:2"}]}}}}`, ns)
		for revision := range 2 {
			c.Apply(t, ns, history, revision+1, c.Get(t, "Deployment", ns, "r").String("metadata", "uid"))
		}
		c.PatchStatus(t, "Pod", ns, "placed", `{phase: Running, conditions: [{type: Ready, status: "True"}],
  containerStatuses: [{name: a, image: a, imageID: a, ready: true, started: true, restartCount: 0, state: {running: {}}}]}`)
	})
}
