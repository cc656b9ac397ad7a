package pods

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAPreviewCopiesFromAPodAndAssumesTheHooksOfAHelmCommand(t *testing.T) {
	t.Parallel()
	l := newFixture(t, Newest)
	l.idlePod(t, "source")
	l.engine.Run(t, "k8s_cp",
		"{namespace: %s, pod: source, remote_path: /tmp/a.yml, content: '{kind: ConfigMap, metadata: {name: copied}}'}", l.ns)
	dir := t.TempDir()
	WriteFile(t, dir, "chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	WriteFile(t, dir, "chart/templates/hook.yaml",
		`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install} },
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: `+Image+`, command: [sh, -c, "true"]}]} } } }`)
	WriteFile(t, dir, "site.yml", strings.NewReplacer("NS", l.ns, "HELM", PinnedToolPath(t, Incumbent, "helm")).Replace(`
- hosts: localhost
  gather_facts: false
  tasks:
    - kubernetes.core.k8s_cp: {namespace: NS, pod: source, state: from_pod, remote_path: /tmp/a.yml, local_path: "{{ playbook_dir }}/a.yml"}
    - kubernetes.core.k8s: {namespace: NS, src: "{{ playbook_dir }}/a.yml"}
    - command: HELM install app chart -n NS --wait --wait-for-jobs --timeout 2m`))
	ansible := Ansible{Tools: Newest, Kubeconfig: l.Kubeconfig, Dir: dir}
	copied := func() bool {
		_, err := os.Stat(filepath.Join(dir, "a.yml"))
		return err == nil
	}

	previewed, _ := ansible.HawserCommand(t, "playbook", "diff", "site.yml", "--out", "site.plan").CombinedOutput()
	Contains(t, string(previewed), "2 to create", "copied", "migrate")
	Lacks(t, string(previewed), "incomplete")
	Equal(t, "copied by the preview", copied(), false)
	Equal(t, "Jobs after the preview", l.ObjectNames(t, "Job", l.ns), []string{})

	if printed, err := ansible.HawserCommand(t, "playbook", "apply", "site.yml", "--plan", "site.plan").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	Equal(t, "copied by the run", copied(), true)
	Equal(t, "Jobs after the run", l.ObjectNames(t, "Job", l.ns), []string{"migrate"})
}
