package playbooks

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

const reported = `
- hosts: all
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: "Settings | <b>bold</b> [link](x)"
      kubernetes.core.k8s:
        kind: ConfigMap
        name: "{{ inventory_hostname }}-{{ item }}"
        definition: {data: {text: "` + "```" + `\n</details>\n# heading"}}
      loop: [a, b]
    - name: Nothing to change
      kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}"}
    - name: Masked
      kubernetes.core.k8s: {kind: Secret, name: masked, definition: {stringData: {k: marked-value}}}
      run_once: true
    - name: Silent
      kubernetes.core.k8s: {kind: ConfigMap, name: silent, definition: {data: {k: marked-value}}}
      no_log: true
      run_once: true
    - name: Release
      kubernetes.core.helm: {name: r, namespace: "{{ ns }}", chart_ref: "{{ playbook_dir }}/chart"}
      run_once: true
    - name: Broken
      kubernetes.core.k8s: {kind: ConfigMap, name: B_}
      ignore_errors: true
      run_once: true
`

func TestTheReport(t *testing.T) {
	onBoth(t, func(t *testing.T, _ Cluster, a Ansible, ns string) {
		playbook := WriteFile(t, a.Dir, "site.yml", reported)
		WriteFile(t, a.Dir, "chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
		WriteFile(t, a.Dir, "chart/templates/a.yaml",
			"{apiVersion: v1, kind: Secret, metadata: {name: from-chart}, stringData: {k: marked-value}}")
		report := func(name string, args ...string) string {
			path := filepath.Join(a.Dir, "out", name)
			a.Env = []string{"ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report", "HAWSER_REPORT_PATH=" + path}
			a.RunPlaybook(t, playbook, append(args, "--inventory=two,one", "--forks=1", "--connection=local")...)
			content, err := os.ReadFile(path)
			Must(t, err)
			varying := regexp.MustCompile(`127\.0\.0\.1:\d+|[\d-]+ [\d:]+ UTC|a lowercase RFC 1123 [^"\n]*`)
			return strings.NewReplacer(ns, "NS", a.Dir, "DIR").Replace(varying.ReplaceAllString(string(content), "VARIES"))
		}
		golden, err := os.ReadFile("testdata/report.md")
		Must(t, err)
		if got := report("preview.md", "--check"); got != string(golden) {
			t.Errorf("the report differs from testdata/report.md:\n%s", got)
		}

		content := report("run.json")
		Lacks(t, content, "marked-value", "bWFya2VkLXZhbHVl", "silent")
		decoded, err := object.Decode([]byte(content))
		Must(t, err)
		Equal(t, "summary", []any{decoded["version"], decoded.Get("summary", "create"),
			len(decoded.List("tasks")), decoded.Get("tasks", "0", "check")}, []any{1, 7, 6, false})
	})
}
