package dropin

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestStatusAgreesWithAnsible(t *testing.T) {
	t.Parallel()
	a := withoutRealCopy(t, Incumbent)
	config := WriteFile(t, a.Dir, "ansible.cfg", "[defaults]\ncollections_path = ./configured\n")
	a.Env, a.Unset = []string{"ANSIBLE_CONFIG=" + config}, "ANSIBLE_COLLECTIONS_PATH"
	ns := SharedCluster(t, Newest).NewNamespace(t)
	status := func(code int, wantManager string) string {
		t.Helper()
		results := succeed(t, a, "- k8s: {kind: Secret, namespace: %s, name: %s}", ns, UniqueName(t))
		Equal(t, "who served the task", manager(results[0]), wantManager)
		return expectExit(t, code, a.HawserCommand(t, "collection", "status"))
	}
	Contains(t, status(1, "OpenAPI-Generator"), "not in force", "kubernetes.core 6.3.0", "among Python's packages")

	expectExit(t, 0, a.HawserCommand(t, "collection", "install", "--drop-in"))
	Contains(t, status(0, "hawser"), "is in force", a.Dir+"/configured/"+core, "collections path ("+config+")", "It hides the real")

	copyRealTo(t, filepath.Join(a.Dir, "collections", core))
	Contains(t, status(1, "OpenAPI-Generator"), "beside the playbook", "--path "+a.Dir+"/collections", "It hides a drop-in")
}

func TestStatusAfterTheDropInIsLost(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	a := withPath(t, Oldest, root)
	expectExit(t, 0, a.HawserCommand(t, "collection", "install", "--drop-in"))
	Contains(t, expectExit(t, 0, a.HawserCommand(t, "collection", "status")), "env: ANSIBLE_COLLECTIONS_PATH", "links to no real")
	Contains(t, expectExit(t, 2, a.HawserCommand(t, "collection", "status", "--path", root)), "only for install and uninstall")
	Must(t, os.RemoveAll(filepath.Join(root, "ansible_collections/hawser")))
	Contains(t, expectExit(t, 1, a.HawserCommand(t, "collection", "status")), "does not find hawser.k8s")
	Must(t, os.RemoveAll(filepath.Join(root, "ansible_collections/kubernetes")))
	Contains(t, expectExit(t, 1, a.HawserCommand(t, "collection", "status")), "finds no kubernetes.core", "Searched "+root)
}
