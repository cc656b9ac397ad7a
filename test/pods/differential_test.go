package pods

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const twoContainers = `
- k8s: {kind: Pod, name: p, namespace: "{{ ns }}", wait: true, wait_sleep: 1, hidden_fields: [spec, status],
    definition: {metadata: {labels: {a: b}}, spec: {containers: [
    {name: a, image: "` + testenv.Image + `", command: [sh, -c, "echo a1; echo a2; touch /up; exec sleep 999"],
      readinessProbe: &up {exec: {command: [ls, /up]}, periodSeconds: 1}},
    {name: b, image: "` + testenv.Image + `", command: [sh, -c, "echo b1; touch /up; exec sleep 999"], readinessProbe: *up}]}}}`

func TestExecAndLogMatchKubernetesCore(t *testing.T) {
	t.Parallel()
	testenv.NodeCluster(t, testenv.Newest).CompareWithKubernetesCore(t, testenv.DifferentialScenario{
		Tasks: twoContainers + `
- k8s_exec: {namespace: "{{ ns }}", pod: p, command: 'sh -c "echo \$HOME \"a  b\" ''c\td''; echo e >&2" #f'}
- k8s_exec: {namespace: "{{ ns }}", pod: p, container: b, command: "sh -c 'exit 3'"}
- k8s_log: {namespace: "{{ ns }}", name: p, all_containers: true}
- k8s_log: {namespace: "{{ ns }}", label_selectors: [a=b], container: a, tail_lines: 1, since_seconds: 3600}
- k8s_log: {namespace: "{{ ns }}", name: p}
- k8s_log: {namespace: "{{ ns }}", name: none}
- k8s_log: {namespace: "{{ ns }}", label_selectors: [a=none]}
- k8s_log: {namespace: "{{ ns }}"}
- k8s_exec: {namespace: "{{ ns }}", pod: p, command: "true"}
  check_mode: true
`,
		Allowed: []testenv.ExpectedDifference{
			{Path: `r[25].msg`, Documented: "Error messages are sentences"},
			{Path: `r5.(error|reason|status)`, Documented: "A refusal returns the HTTP status"},
			{Path: `r9.(changed|skipped|msg)`, Documented: "`k8s_exec` in check mode"},
		},
	})
}

func TestCopyMatchesKubernetesCore(t *testing.T) {
	t.Parallel()
	testenv.NodeCluster(t, testenv.Newest).CompareWithKubernetesCore(t, testenv.DifferentialScenario{
		Files: map[string]string{"tree/sub/run": "#!/bin/sh\n", "tree/file": "text", "existing/kept": "1"},
		Tasks: twoContainers + `
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, content: hi, remote_path: /tmp/content}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, local_path: "{{ playbook_dir }}/tree/file", remote_path: /tmp}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, local_path: "{{ playbook_dir }}/tree", remote_path: /tmp/new/deep}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, local_path: "{{ playbook_dir }}/tree", remote_path: /tmp}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, local_path: "{{ playbook_dir }}/tree/", remote_path: /root, no_preserve: true}
- k8s_exec: {namespace: "{{ ns }}", pod: p, command: "sh -c 'find /tmp /root -exec stat -c \"%n %a %u %F\" {} + | sort'"}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, state: from_pod,
    local_path: "{{ playbook_dir }}/existing/one", remote_path: /tmp/content}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, state: from_pod, local_path: "{{ playbook_dir }}/existing", remote_path: /tmp/tree}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, state: from_pod, local_path: "{{ playbook_dir }}/existing", remote_path: /tmp/new/}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, state: from_pod,
    local_path: "{{ playbook_dir }}/existing/fresh", remote_path: /tmp/tree}
- set_fact: {found: "{{ lookup('pipe', 'cd existing && find . -type f | sort | xargs md5sum') }}"}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, local_path: "{{ playbook_dir }}/none", remote_path: /tmp}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, state: from_pod, local_path: "{{ playbook_dir }}/none", remote_path: /none}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: none, content: hi, remote_path: /tmp/content}
- k8s_cp: {namespace: "{{ ns }}", pod: p, content: hi, remote_path: /tmp/content}
- k8s_cp: {namespace: "{{ ns }}", pod: p, container: a, content: hi, remote_path: /tmp/content}
`,
		Allowed: []testenv.ExpectedDifference{{Path: `r16.changed`, Documented: "`k8s_cp` is `ok`"}},
	})
}
