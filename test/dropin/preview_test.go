package dropin

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// statusModule imitates operator_sdk.util.k8s_status, which no pinned package has. It makes the same writes as the real
// module.
const statusModule = `
import os
from ansible.module_utils.basic import AnsibleModule
from kubernetes import config, dynamic

module = AnsibleModule({name: {} for name in ("api_version", "kind", "namespace", "name", "kubeconfig")} | {"status": {"type": "dict"}})
given = module.params
client = dynamic.DynamicClient(config.new_client_from_config(given["kubeconfig"] or os.environ["K8S_AUTH_KUBECONFIG"]))
resource = client.resources.get(api_version=given["api_version"], kind=given["kind"])
live = resource.get(name=given["name"], namespace=given["namespace"]).to_dict()
if changed := any(live.get("status", {}).get(key) != value for key, value in given["status"].items()):
    resource.status.patch(body={"status": given["status"]}, name=given["name"], namespace=given["namespace"],
                          content_type="application/merge-patch+json")
module.exit_json(changed=changed)
`

func hawserPlaybook(t *testing.T, a Ansible, code int, words ...string) string {
	t.Helper()
	return expectExit(t, code, a.HawserCommand(t, append([]string{"playbook", words[0], "site.yml"}, words[1:]...)...))
}

func TestOtherCollectionsModulesArePreviewedAndGuarded(t *testing.T) {
	defineVirtualMachines(t)
	onBoth(t, func(t *testing.T, tools string) {
		a, c := beforeRealCopy(t, tools), SharedCluster(t, Newest)
		ns := c.NewNamespace(t)
		WriteFile(t, a.Dir, "collections/ansible_collections/operator_sdk/util/plugins/modules/k8s_status.py", statusModule)
		a.Kubeconfig = "/missing"
		WriteFile(t, a.Dir, "site.yml", fmt.Sprintf(`
- hosts: localhost
  gather_facts: false
  vars: {ns: %s-new, config: %s, ansible_python_interpreter: %s}
  tasks:
    - kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}", kubeconfig: "{{ config }}"}
    - copy: {dest: "{{ playbook_dir }}/map.yml", content: "{apiVersion: v1, kind: ConfigMap, metadata: {name: okd}, data: {k: v}}"}
    - community.okd.k8s: {src: "{{ playbook_dir }}/map.yml", namespace: "{{ ns }}", kubeconfig: "{{ config }}"}
      check_mode: false
    - kubevirt.core.kubevirt_vm: {namespace: "{{ ns }}", name: vm, spec: {domain: {devices: {}}}}
      environment: {K8S_AUTH_KUBECONFIG: "{{ config }}"}
    - operator_sdk.util.k8s_status: {api_version: kubevirt.io/v1,
        kind: VirtualMachine, namespace: "{{ ns }}", name: vm, status: {phase: Set},
        kubeconfig: "{{ config }}"}
    - kubernetes.core.k8s_info: {api_version: kubevirt.io/v1, kind: VirtualMachine, namespace: "{{ ns }}", kubeconfig: "{{ config }}"}
      register: found
      failed_when: found.resources[0].status.phase != 'Set'
`, ns, c.Kubeconfig, PinnedToolPath(t, Incumbent, "python")))
		previewed := strings.ReplaceAll(hawserPlaybook(t, a, 1, "diff", "--out", "site.plan"), ns+"-new", "NS")
		Contains(t, previewed, "3 to create, 1 to update.", "create ConfigMap NS/okd",
			"create VirtualMachine NS/vm", "update VirtualMachine NS/vm")
		Lacks(t, previewed, "incomplete")
		Equal(t, "after the preview", c.Get(t, "Namespace", "", ns+"-new") == nil, true)
		Lacks(t, hawserPlaybook(t, a, 0, "apply", "--plan", "site.plan"), "were not made")
		Equal(t, "the manager", c.Get(t, "ConfigMap", ns+"-new", "okd").Get("metadata", "managedFields", "0", "manager"),
			"OpenAPI-Generator")
		hawserPlaybook(t, a, 0, "diff")
	})
}

func TestAPreviewWithoutAPrivateNameIsIncompleteAndWritesNothing(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"_get_action_handler_with_module_context", "_execute_remote_stat"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := withRenamedInternals(t, Newest, name)
			ns := SharedCluster(t, Newest).NewNamespace(t)
			WriteFile(t, a.Dir, "site.yml", `
- hosts: localhost
  gather_facts: false
  tasks:
    - {copy: {content: x, dest: "{{ playbook_dir }}/a"}, changed_when: false}
    - {copy: {content: x, dest: "{{ playbook_dir }}/b"}, changed_when: false, check_mode: false}
    - {command: kubectl create configmap a -n `+ns+`, changed_when: false, check_mode: false}`)
			before := SnapshotDisk(t, a.Dir)
			Contains(t, hawserPlaybook(t, a, 1, "diff"), "The preview is incomplete", "This ansible-core has no "+name)
			Equal(t, "files", before.Differences(SnapshotDisk(t, a.Dir)), []string{})
			Equal(t, "objects", SharedCluster(t, Newest).ObjectNames(t, "ConfigMap", ns), []string{})
		})
	}
}
