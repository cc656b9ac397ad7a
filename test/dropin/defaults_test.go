package dropin

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAGroupsDefaultThatAModuleLacksIsIgnored(t *testing.T) {
	withAndWithoutRealCopy(t, func(t *testing.T, a Ansible) {
		c := SharedCluster(t, Newest)
		node := UniqueName(t)
		c.Apply(t, "", "{kind: Node, metadata: {name: %s}}", node)
		results, _ := a.RunTasks(t, `
- helm_template: {chart_ref: %[1]s/examples/shop/greeter}
  module_defaults: &defaults
    group/kubernetes.core.helm: {kubeconfig: /none}
    group/kubernetes.core.k8s: {namespace: default}
- helm_registry_auth: {host: "127.0.0.1:9", state: absent}
  module_defaults: *defaults
- k8s_taint: &taint {name: %[2]s, state: absent, taints: [{key: none, effect: NoSchedule}]}
  module_defaults: *defaults
- hawser.k8s.k8s_taint: *taint
  module_defaults: {group/kubernetes.core.k8s: "{{ {'namespace': 'default'} }}"}
- k8s_taint: {<<: *taint, namespace: default}
  module_defaults: *defaults
- k8s_taint: *taint
  args: "{{ {'namespace': 'default'} }}"
  module_defaults: *defaults
- k8s_taint: *taint
  module_defaults: {<<: *defaults, kubernetes.core.k8s_taint: {namespace: default}}`, RepositoryRoot(), node)
		for i, result := range results[:4] {
			if result.Bool("failed") {
				t.Errorf("task %d failed: %s", i, result["msg"])
			}
		}
		for _, result := range results[4:] {
			Contains(t, result["msg"], "Unsupported parameters", "module: namespace.")
		}
	})
}

func TestDefaultsReachAModuleUnderBothItsNames(t *testing.T) {
	withAndWithoutRealCopy(t, func(t *testing.T, a Ansible) {
		c := SharedCluster(t, Newest)
		ns := c.NewNamespace(t)
		succeed(t, a, `
- kubernetes.core.k8s: {name: a}
  module_defaults: {kubernetes.core.k8s: &secret {kind: Secret, namespace: "{{ '%s' }}", name: default, src: "{{ omit }}"}}
- kubernetes.core.k8s: {name: b}
  module_defaults: {hawser.k8s.k8s: *secret}
- hawser.k8s.k8s: {name: c}
  module_defaults: {kubernetes.core.k8s: *secret, group/hawser.k8s.k8s: {namespace: none}}
- kubernetes.core.k8s: {name: d}
  module_defaults: {group/hawser.k8s.k8s: *secret}
- hawser.k8s.k8s: {name: e}
  module_defaults: {group/kubernetes.core.k8s: *secret}`, ns)
		Equal(t, "secrets", c.ObjectNames(t, "Secret", ns), []string{"a", "b", "c", "d", "e"})
	})
}

func TestWithoutTheDropInDefaultsStayApart(t *testing.T) {
	t.Parallel()
	a := withPath(t, Incumbent, t.TempDir())
	expectExit(t, 0, a.HawserCommand(t, "collection", "install"))
	results := succeed(t, a, `
- kubernetes.core.k8s_info: {kind: Namespace, name: default}
  module_defaults: {group/hawser.k8s.k8s: {context: none}}
- hawser.k8s.k8s_info: {kind: Namespace, name: default}
  module_defaults: {kubernetes.core.k8s_info: {context: none}}`)
	Equal(t, "found", []int{len(results[0].List("resources")), len(results[1].List("resources"))}, []int{1, 1})
}

func TestTheReportHasRoutedTasksThatFail(t *testing.T) {
	withAndWithoutRealCopy(t, func(t *testing.T, a Ansible) {
		report := filepath.Join(a.Dir, "report.md")
		a.Env = append(a.Env, "ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.report", "HAWSER_REPORT_PATH="+report)
		a.RunTasks(t, `
- name: Ours
  k8s: {kind: Nothing, name: a}
- name: Theirs
  ansible.builtin.fail:`)
		written, err := os.ReadFile(report)
		Must(t, err)
		Contains(t, string(written), "| Ours | localhost | failed |")
		Lacks(t, string(written), "| Theirs |")
	})
}
