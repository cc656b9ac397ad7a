package dropin

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const core = "ansible_collections/kubernetes/core"

func copyRealTo(t *testing.T, folder string) {
	Must(t, os.MkdirAll(filepath.Dir(folder), 0o755))
	expectExit(t, 0, exec.Command("cp", "-Rp", filepath.Join(bundledCollections(t), core), folder))
}

func TestInstallingOverTheDropInOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	before, root := filepath.Join(t.TempDir(), "collections"), filepath.Join(t.TempDir(), "collections")
	// This is the layout that Hawser 0.1.0 left when it replaced a real kubernetes.core.
	copyRealTo(t, filepath.Join(before, "hawser-set-aside/kubernetes.core-1"))
	WriteFile(t, before, core+"/HAWSER-REDIRECTS", "This collection only redirects to hawser.k8s.")
	WriteFile(t, before, core+"/meta/runtime.yml", "plugin_routing: {modules: {k8s: {redirect: hawser.k8s.k8s}}}")
	WriteFile(t, before, "ansible_collections/hawser/k8s/plugins/module_utils/relay.py", "")

	a := withPath(t, Newest, before)
	Contains(t, expectExit(t, 0, a.HawserCommand(t, "collection", "status")), "this drop-in is from 0.1.0")
	said := expectExit(t, 0, a.HawserCommand(t, "collection", "install"))
	Contains(t, said, "Linked it to the real kubernetes.core 6.3.0")
	Lacks(t, said, "Set kubernetes.core aside")

	Must(t, os.Rename(before, root)) // A project's folder may move.
	a = withPath(t, Newest, root)
	WriteFile(t, a.Dir, "library/server_version.py", ownModule)
	results := succeed(t, a, "- k8s: {kind: Secret, namespace: %s, name: a}\n- server_version:", SharedCluster(t, Newest).NewNamespace(t))
	Equal(t, "manager and version", []any{manager(results[0]), results[1]["major"]}, []any{"hawser", "1"})

	expectExit(t, 0, a.HawserCommand(t, "collection", "uninstall"))
	expectExit(t, 0, exec.Command("diff", "-r", "-x", "__pycache__", filepath.Join(bundledCollections(t), core), filepath.Join(root, core)))
}

func TestTasksOutliveTheRealCopy(t *testing.T) {
	onBoth(t, func(t *testing.T, tools string) {
		packages := t.TempDir()
		copyRealTo(t, filepath.Join(packages, core))
		a := withPath(t, tools, t.TempDir()+":"+packages)
		Contains(t, expectExit(t, 0, a.HawserCommand(t, "collection", "install", "--drop-in")), "Linked it")
		Must(t, os.RemoveAll(packages))

		writeWrapper(t, a)
		results := succeed(t, a, `
- k8s: {name: a}
  module_defaults: {group/kubernetes.core.k8s: {namespace: %[1]s}, kubernetes.core.k8s: {kind: Secret}}
- kubernetes.core.k8s: {kind: Secret, namespace: %[1]s, name: b}
  async: 60
  poll: 1
  vars: {ansible_async_dir: "{{ playbook_dir }}/async"}
- acme.tools.by_name: {run: kubernetes.core.k8s_info, kind: Secret, namespace: %[1]s}
- debug: {msg: "{{ query('kubernetes.core.k8s', kind='Secret', namespace='%[1]s') | map('kubernetes.core.k8s_config_resource_name') }}"}`,
			SharedCluster(t, Newest).NewNamespace(t))
		Equal(t, "found by name and by the lookup", []int{len(results[2].List("resources")), len(results[3].List("msg"))}, []int{2, 2})
		Contains(t, expectExit(t, 0, a.HawserCommand(t, "collection", "status")),
			packages+"/"+core+" has gone", "collection install --drop-in")
	})
}
