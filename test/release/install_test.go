package release

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func hawser(t *testing.T, a Ansible, args ...string) string {
	t.Helper()
	return run(t, a.HawserCommand(t, args...))
}

func tree(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	Must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

func TestInstallAndUninstall(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my collections")
	earlier := t.TempDir()
	WriteFile(t, dir, "ansible_collections/kubernetes/core/plugins/modules/k8s.py", "the real one")
	WriteFile(t, dir, "ansible_collections/community/okd/plugins/modules/k8s.py",
		"from ansible_collections.kubernetes.core.plugins.module_utils import x")
	WriteFile(t, dir, "ansible_collections/community/general/plugins/modules/a.py", "import os")
	before := tree(t, dir)
	a := withCollections(t, Newest, dir, "")
	a.Dir = t.TempDir()

	Lacks(t, hawser(t, a, "collection", "install"), "Warning", "aside")
	mustPlay(t, a, "hawser.k8s")

	said := hawser(t, a, "collection", "install", "--drop-in")
	Contains(t, said, "Set kubernetes.core aside", "community.okd")
	Lacks(t, said, "community.general", "comes first")
	mustPlay(t, a, "kubernetes.core")
	requirements := WriteFile(t, a.Dir, "requirements.yml", "collections: [{name: kubernetes.core, version: '>=6.6.0'}]")
	Contains(t, run(t, a.Command(t, "ansible-galaxy", "collection", "install", "--offline", "-r", requirements)), "Nothing to do")

	// Ansible would prefer these copies to the drop-in: one is earlier on the collections path, and one is beside the
	// playbook.
	WriteFile(t, earlier, "ansible_collections/kubernetes/core/README.md", "")
	WriteFile(t, a.Dir, "collections/ansible_collections/kubernetes/core/README.md", "")
	a.Env = append(a.Env, "ANSIBLE_COLLECTIONS_PATH="+earlier+":"+dir)
	said = hawser(t, a, "collection", "install", "--drop-in", "--path", filepath.Join(dir, "ansible_collections"))
	Contains(t, said, earlier+"/ansible_collections/kubernetes/core comes first",
		a.Dir+"/collections/ansible_collections/kubernetes/core comes first")
	Lacks(t, said, "Set kubernetes.core aside")

	hawser(t, a, "collection", "uninstall", "--path", dir)
	Equal(t, "the folder afterwards", tree(t, dir), before)
}

func TestTheDropInWinsOverTheBundledCopy(t *testing.T) {
	t.Parallel()
	a := withCollections(t, Incumbent, DropInCollectionsPath(t), "")
	results, _ := a.RunTasks(t, "- k8s_cluster_info: {kinds: Pod}")
	Equal(t, "an option that only Hawser has", len(results[0].Map("apis")), 1)
}

func TestTheDefaultPlace(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	command := exec.Command(HawserBinary(t), "collection", "install")
	command.Env = []string{"HOME=" + home}
	Contains(t, run(t, command), home+"/.ansible/collections/ansible_collections/hawser/k8s")

	a := Ansible{
		Tools: Oldest,
		Env:   []string{"ANSIBLE_CONFIG=" + WriteFile(t, home, "ansible.cfg", "[defaults]\ncollections_path = ./configured\n")},
	}
	a.Unset = "ANSIBLE_COLLECTIONS_PATH"
	Contains(t, hawser(t, a, "collection", "install"), home+"/configured/ansible_collections/hawser/k8s")
}
