package dropin

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const ownModule = `
import copy
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client

module = AnsibleModule(copy.deepcopy(AUTH_ARG_SPEC))
module.exit_json(major=get_api_client(**module.params).client.version["kubernetes"]["major"])
`

// writeWrapper puts the collection acme.tools beside the playbook. It imports nothing of kubernetes.core.
func writeWrapper(t *testing.T, a Ansible) {
	folder := filepath.Join(a.Dir, "collections/ansible_collections/acme/tools")
	WriteFile(t, folder, "meta/runtime.yml", `
plugin_routing:
  action:
    k8s: {redirect: kubernetes.core.k8s_info}  # As community.kubernetes has it.
  modules:
    k8s: {redirect: kubernetes.core.k8s}
    facts: {redirect: kubernetes.core.k8s_info}
    k8s_info: {redirect: kubernetes.core.k8s_cluster_info}`)
	WriteFile(t, folder, "plugins/action/by_name.py", `
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        args = dict(self._task.args)
        return self._execute_module(module_name=args.pop("run"), module_args=args, task_vars=task_vars)
`)
}

func defineVirtualMachines(t *testing.T) {
	SharedCluster(t, Newest).Apply(t, "", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: virtualmachines.kubevirt.io}
spec:
  group: kubevirt.io
  scope: Namespaced
  names: {kind: VirtualMachine, plural: virtualmachines}
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true,
      properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {runStrategy: {type: string}}}}}}}]`)
}

func TestWhatImportsTheRealCopyWorks(t *testing.T) {
	defineVirtualMachines(t)
	onBoth(t, func(t *testing.T, tools string) {
		a := beforeRealCopy(t, tools)
		WriteFile(t, a.Dir, "library/server_version.py", ownModule)
		results := succeed(t, a, `
- kubernetes.core.k8s: {kind: Secret, namespace: %[1]s, name: ours}
- community.okd.k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {namespace: %[1]s, name: okd}}}
- kubevirt.core.kubevirt_vm: {namespace: %[1]s, name: vm, spec: {domain: {devices: {}}}}
- server_version:`, SharedCluster(t, Newest).NewNamespace(t))
		managers := []string{manager(results[0]), manager(results[1])}
		Equal(t, "managers", managers, []string{"hawser", "OpenAPI-Generator"})
		Equal(t, "the virtual machine", []any{results[2]["changed"], results[2].Get("result", "kind")}, []any{true, "VirtualMachine"})
		Equal(t, "what the project's module found", results[3]["major"], "1")
	})
}

func TestRedirectsFromAnotherCollection(t *testing.T) {
	withAndWithoutRealCopy(t, func(t *testing.T, a Ansible) {
		writeWrapper(t, a)
		WriteFile(t, a.Dir, "collections/ansible_collections/community/kubernetes/meta/runtime.yml", `
plugin_routing:
  action: {k8s: {redirect: kubernetes.core.k8s_info}}
  modules: {k8s: {redirect: kubernetes.core.k8s, deprecation: {removal_version: 3.0.0, warning_text: It was renamed.}}}`)
		results := succeed(t, a, `
- acme.tools.k8s: {kind: Secret, namespace: %[1]s, name: a}
- acme.tools.facts: {kind: Secret, namespace: %[1]s, metadata_only: true}
- acme.tools.k8s_info: {kinds: Secret}
- facts: {kind: Secret, namespace: %[1]s}
  collections: [acme.tools]
- community.kubernetes.k8s: {kind: Secret, namespace: %[1]s, name: b}`, SharedCluster(t, Newest).NewNamespace(t))
		Equal(t, "managers", []string{manager(results[0]), manager(results[4])}, []string{"hawser", "hawser"})
		Equal(t, "found", []int{len(results[1].List("resources")), len(results[2].Map("apis")), len(results[3].List("resources"))},
			[]int{1, 1, 1})
	})
}

func TestAnActionPluginRunsAModuleByName(t *testing.T) {
	withAndWithoutRealCopy(t, func(t *testing.T, a Ansible) {
		writeWrapper(t, a)
		c := SharedCluster(t, Newest)
		ns := c.NewNamespace(t)
		results, printed := a.RunTasks(t, `
- acme.tools.by_name: {run: kubernetes.core.k8s_info, kind: Namespace, name: default}
- acme.tools.by_name: {run: hawser.k8s.k8s, namespace: %[1]s, definition: {kind: Secret, metadata: {name: real}}}
- acme.tools.by_name: {run: hawser.k8s.k8s, namespace: %[1]s, kind: Secret, name: preview}
  check_mode: true
  diff: true
- acme.tools.by_name: {run: hawser.k8s.helm_template, chart_ref: %[2]s/examples/shop/greeter}
- acme.tools.by_name: {run: hawser.k8s.k8s, kind: Nothing, name: a}
- acme.tools.by_name: {run: hawser.k8s.k8s, template: a.j2}`, ns, RepositoryRoot())
		Equal(t, "namespaces found", len(results[0].List("resources")), 1)
		Equal(t, "secrets", c.ObjectNames(t, "Secret", ns), []string{"real"})
		Contains(t, results[2]["diff"], "preview")
		Contains(t, results[3]["stdout"], "kind: ConfigMap")
		Contains(t, results[4]["msg"], "Failed to find exact match")
		Contains(t, results[5]["msg"], "pass it as definition")
		Lacks(t, printed, "Both option", "no_log")
	})
}

func TestAModuleRunByNameSaysWhereItsEngineMustBe(t *testing.T) {
	t.Parallel()
	installed, moved := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	a := withPath(t, Newest, moved)
	expectExit(t, 0, a.HawserCommand(t, "collection", "install", "--path", installed))
	Must(t, os.Rename(installed, moved))
	writeWrapper(t, a)
	if _, err := os.Stat("/usr/local/bin/hawser"); err == nil {
		t.Skip("this host has hawser in /usr/local/bin, where a module always looks")
	}
	results, _ := a.RunTasks(t, `
- acme.tools.by_name: {run: hawser.k8s.k8s_info, kind: Namespace, name: default}
- acme.tools.by_name: {run: hawser.k8s.k8s_info, kind: Namespace, name: default}
  environment: {PATH: %q}`, filepath.Dir(HawserBinary(t)))
	Contains(t, results[0]["msg"], "needs hawser on this host", "on its PATH")
	Equal(t, "namespaces found with it on PATH", len(results[1].List("resources")), 1)
}
