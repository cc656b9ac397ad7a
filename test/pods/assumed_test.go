package pods

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAFirstInstallThatWorksInItsOwnPodIsPlannedAndApplied(t *testing.T) {
	t.Parallel()
	l := newFixture(t, Newest)
	l.idlePod(t, "live")
	dir := t.TempDir()
	WriteFile(t, dir, "site.yml", strings.NewReplacer("NS", l.ns, "IMAGE", Image).Replace(`
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s:
        namespace: NS
        wait: true
        definition:
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: store}
          spec:
            selector: {matchLabels: {app: store}}
            template: {metadata: {labels: {app: store}}, spec: {containers: [{name: store, image: IMAGE}]}}
    - kubernetes.core.k8s_info: {kind: Pod, namespace: NS, label_selectors: [app=store]}
      register: pods
    - name: Fill the store
      kubernetes.core.k8s_exec: {namespace: NS, pod: "{{ pods.resources[0].metadata.name }}", command: "true"}
    - kubernetes.core.k8s_exec: {namespace: NS, pod: live, command: echo ran}
      check_mode: false
      changed_when: false
      register: probe
    - assert: {that: ["probe.stdout_lines == ['ran']", "pods.resources[0].spec.nodeName == '`+NodeName+`'"]}`))
	ansible := Ansible{Tools: Newest, Kubeconfig: l.Kubeconfig, Dir: dir}

	previewed, err := ansible.HawserCommand(t, "playbook", "diff", "site.yml", "--out", "site.plan").Output()
	if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != 1 {
		t.Fatalf("%v: %s", err, previewed)
	}
	Contains(t, string(previewed), "1 to create", "Fill the store", "Assumed to be made")

	if printed, err := ansible.HawserCommand(t, "playbook", "apply", "site.yml", "--plan", "site.plan").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
}
