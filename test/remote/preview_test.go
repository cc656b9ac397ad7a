package remote

import (
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAPreviewAndItsPlanReachManagedHosts(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		s.ansible.Dir, s.ansible.Kubeconfig = t.TempDir(), s.Kubeconfig
		testenv.WriteFile(t, s.ansible.Dir, "site.yml", `
- hosts: box1:box2:box3
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}-new"}
    - kubernetes.core.k8s: {kind: ConfigMap, namespace: "{{ ns }}-new", name: "{{ inventory_hostname }}"}
      vars: {ansible_pipelining: "{{ inventory_hostname != 'box1' }}"}
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ns }}-new", name: box2}
      register: found
      failed_when: not found.resources
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, namespace: "{{ ns }}-new", name: box3, state: absent}
- hosts: box1
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, namespace: "{{ ns }}-new", name: unplanned}
      when: not ansible_check_mode
`)
		hawser := func(args ...string) string {
			printed, _ := s.ansible.HawserCommand(t, append(args, s.ansible.Args...)...).CombinedOutput()
			return string(printed)
		}
		previewed := hawser("playbook", "diff", "site.yml", "--out", "site.plan", "--")
		testenv.Contains(t, previewed, "4 to create, 1 to delete.")
		testenv.Equal(t, "creations of the namespace", strings.Count(previewed, "create Namespace"), 1)
		testenv.Contains(t, hawser("playbook", "apply", "site.yml", "--plan", "site.plan", "--"), "the plan does not create it")
		testenv.Equal(t, "made", s.ObjectNames(t, "ConfigMap", s.ns+"-new"), []string{"box1", "box2"})
	})
}

func TestApplyListsTheWritesOfManagedHosts(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		s.Apply(t, s.ns, "{kind: ConfigMap, metadata: {name: old}}")
		s.ansible.Dir, s.ansible.Kubeconfig = t.TempDir(), s.Kubeconfig
		testenv.WriteFile(t, s.ansible.Dir, "site.yml", `
- hosts: box1
  gather_facts: false
  ignore_errors: true
  vars: {ansible_async_dir: "{{ playbook_dir }}/async"}
  tasks:
    - {name: made, no_log: true, kubernetes.core.k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: made}}
    - {name: never collected, async: 60, poll: 0, kubernetes.core.k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: job}}
    - {name: refused, async: 60, poll: 1,
        kubernetes.core.k8s: {kind: Secret, namespace: "{{ ns }}", name: "{{ ansible_check_mode | lower }}"}}
    - {name: deletion, kubernetes.core.k8s: {kind: ConfigMap, namespace: "{{ ns }}", name: old, state: absent}}
`)
		command := s.ansible.HawserCommand(t, append([]string{"playbook", "apply", "site.yml", "--yes", "--"}, s.ansible.Args...)...)
		printed, _ := command.CombinedOutput()
		testenv.Contains(t, strings.ReplaceAll(string(printed), s.ns, "NS"), "were made:\n  create ConfigMap NS/made (made)\nThese",
			"may have been made:\n  create ConfigMap NS/job (never collected)\nThe guard refused:\n  create Secret NS/false",
			"nothing more is deleted")
		testenv.Equal(t, "the exit code", command.ProcessState.ExitCode(), 2)
		testenv.Contains(t, s.ObjectNames(t, "ConfigMap", s.ns), "old")
	})
}
