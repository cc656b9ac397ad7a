package remote

import (
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestStagesAndRandomValuesOnManagedHosts(t *testing.T) {
	onBothVersions(t, func(t *testing.T, tools string) {
		s := newSite(t, tools)
		s.SkipWithoutControllers(t)
		s.ansible.Dir, s.ansible.Kubeconfig = t.TempDir(), s.Kubeconfig
		testenv.WriteFile(t, s.ansible.Dir, "site.yml", `
- hosts: box1:box2
  gather_facts: false
  collections: [kubernetes.core]
  module_defaults: {group/kubernetes.core.k8s: {namespace: "{{ ns }}"}}
  vars: {own: "{{ inventory_hostname }}"}
  tasks:
    - k8s: {kind: ServiceAccount, name: "{{ own }}", definition: {metadata: {labels: {drawn: "x{{ 99 | random }}"}}}}
    - k8s:
        kind: Secret
        name: "{{ own }}"
        definition: {type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: "{{ own }}"}}}
      notify: announce
    - {k8s_info: {kind: Secret, name: "{{ own }}"}, register: got, until: "got.resources[0].data.token is defined", delay: 1, retries: 20}
    - copy: {content: "{{ got.resources[0].data.token }}", dest: "{{ tmp }}/{{ own }}"}
    - k8s: {kind: Secret, name: "copy-{{ own }}", definition: {data: {token: "{{ got.resources[0].data.token }}"}}}
  handlers:
    - {name: announce, k8s: {kind: ConfigMap, name: "{{ own }}"}}
`)
		hawser := func(code int, words string) {
			t.Helper()
			command := s.ansible.HawserCommand(t, append(strings.Fields("playbook "+words+" site.yml --staged --"), s.ansible.Args...)...)
			if printed, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != code {
				t.Fatalf("%s exited with %d:\n%s", words, command.ProcessState.ExitCode(), printed)
			}
		}
		hawser(1, "diff --out site.plan")
		hawser(3, "apply --plan site.plan")
		testenv.Equal(t, "the first stage", s.ObjectNames(t, "Secret", s.ns), []string{"box1", "box2"})
		testenv.Equal(t, "its handlers", s.ObjectNames(t, "ConfigMap", s.ns), []string{"box1", "box2"})

		s.ns = s.NewNamespace(t)
		s.ansible.Args = append(s.ansible.Args, "-e", "ns="+s.ns)
		hawser(0, "apply --yes")
		testenv.Equal(t, "a run that goes on", s.ObjectNames(t, "Secret", s.ns), []string{"box1", "box2", "copy-box1", "copy-box2"})
	})
}
