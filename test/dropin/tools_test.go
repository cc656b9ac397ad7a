package dropin

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAnsibleLintChecksOptions(t *testing.T) {
	t.Parallel()
	const play = `---
- name: A play
  hosts: localhost
  tasks:
    - name: Make a namespace
      kubernetes.core.k8s:
        kind: Namespace
        name: a
    - name: Install a chart
      hawser.k8s.helm:
        name: a
        namespace: a
        chart_ref: a
    - name: Use a module that kubernetes.core 6.3.0 lacks
      kubernetes.core.kubeconfig:
        path: a
`
	for name, a := range map[string]Ansible{"alone": withoutRealCopy(t, AnsibleLint), "with a real copy": beforeRealCopy(t, AnsibleLint)} {
		t.Run(name, func(t *testing.T) {
			lint := func(code int, playbook string) string {
				command := a.Command(t, "ansible-lint", "--offline", "--strict", "--nocolor", WriteFile(t, a.Dir, "site.yml", playbook))
				command.Dir = a.Dir
				return expectExit(t, code, command)
			}
			lint(0, play)
			Contains(t, lint(2, play+"        typo: a\n"), "Unsupported parameters", "typo")
		})
	}
}

func TestAnsibleGalaxyVerifies(t *testing.T) {
	onBoth(t, func(t *testing.T, tools string) {
		root := t.TempDir()
		a := withPath(t, tools, root)
		verify := func(code int) string {
			return expectExit(t, code, a.Command(t, "ansible-galaxy", "collection", "verify", "--offline", "hawser.k8s", "kubernetes.core"))
		}
		expectExit(t, 0, a.HawserCommand(t, "collection", "install", "--drop-in"))
		Contains(t, verify(0), "verified that checksums for 'hawser.k8s", "verified that checksums for 'kubernetes.core:6.6.0'")

		Must(t, os.RemoveAll(filepath.Join(root, core)))
		copyRealTo(t, filepath.Join(root, core))
		Contains(t, expectExit(t, 0, a.HawserCommand(t, "collection", "install", "--drop-in")), "Linked it")
		verify(0)

		WriteFile(t, root, "ansible_collections/hawser/k8s/plugins/action/run.py", "")
		Contains(t, verify(1), "plugins/action/run.py")
	})
}
