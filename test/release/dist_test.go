package release

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

func TestTheArchives(t *testing.T) {
	t.Parallel()
	PinnedToolPath(t, Newest, "ansible-galaxy")
	dist, collections, platform := t.TempDir(), t.TempDir(), runtime.GOOS+"-"+runtime.GOARCH
	run(t, exec.Command("make", "-C", RepositoryRoot(), "dist", "DIST="+dist, "PLATFORMS="+platform))
	if runtime.GOOS == "linux" {
		verify := exec.Command("sha256sum", "--check", "SHA256SUMS")
		verify.Dir = dist
		Equal(t, "files with a checksum", strings.Count(run(t, verify), ": OK"), 4)
		for _, name := range []string{"hawser", "hawser-helm"} {
			binary, err := elf.Open(filepath.Join(dist, platform, name))
			Must(t, err)
			Equal(t, name+" is static", binary.Section(".interp") == nil, true)
			Must(t, binary.Close())
		}
	}
	a := withCollections(t, Newest, collections, "")
	run(t, a.Command(t, "ansible-galaxy", "collection", "install", "--offline",
		filepath.Join(dist, "hawser-k8s-"+version.Number+"-"+platform+".tar.gz")))
	mustPlay(t, a, "hawser.k8s")

	// The archive's own engine can add the drop-in.
	redirect := exec.Command(filepath.Join(collections, "ansible_collections/hawser/k8s/engines", platform, "hawser"),
		"collection", "install", "--drop-in", "--path", collections)
	redirect.Env = []string{}
	run(t, redirect)
	mustPlay(t, a, "kubernetes.core")
}

// repository returns the URL of a git repository of the checkout as it is now, committed or not.
func repository(t *testing.T) string {
	dir := filepath.Join(SharedTempDir(t), "repository")
	return OncePerPackage(t, "repository", func() (string, error) {
		script := `git init -q "$1" && export GIT_DIR="$1/.git" && git --work-tree=. add -A && ` +
			`git -c user.name=test -c user.email=test@example.invalid --work-tree=. commit -qm snapshot`
		command := exec.Command("sh", "-c", script, "sh", dir)
		command.Dir = RepositoryRoot()
		return "file://" + dir, command.Run()
	})
}

func TestTheCollectionFromGit(t *testing.T) {
	t.Parallel()
	collections := t.TempDir()
	bare := withCollections(t, Newest, collections, "")
	run(t, bare.Command(t, "ansible-galaxy", "collection", "install", "git+"+repository(t)+"#/collection"))
	output, _ := playbook(t, bare, "hawser.k8s")
	Contains(t, output, "Put hawser and hawser-helm on PATH")

	a := withCollections(t, Newest, collections, filepath.Dir(HawserBinary(t)))
	mustPlay(t, a, "hawser.k8s")

	catalog := filepath.Join(collections, "ansible_collections/hawser/k8s/plugins/plugin_utils/catalog.py")
	content, err := os.ReadFile(catalog)
	Must(t, err)
	Must(t, os.WriteFile(catalog, []byte(strings.Replace(string(content), version.Number, "99.0.0", 1)), 0o644))
	output, _ = playbook(t, a, "hawser.k8s")
	Contains(t, output, "the collection hawser.k8s is version 99.0.0 but its engine",
		"is version "+version.Number, "run 'hawser collection install'")
}

func TestAClone(t *testing.T) {
	t.Parallel()
	clone, prefix, collections := t.TempDir(), t.TempDir(), t.TempDir()
	a := withCollections(t, Oldest, collections, prefix+"/bin")
	run(t, exec.Command("git", "clone", "-q", repository(t), clone))
	run(t, exec.Command("make", "-C", clone, "install", "PREFIX="+prefix))
	Must(t, os.RemoveAll(clone))
	install := exec.Command("sh", "-c", "hawser collection install --drop-in")
	install.Env = a.Command(t, "ansible").Env
	run(t, install)
	mustPlay(t, a, "kubernetes.core")
}

// hawser starts for every task, and each of these would add milliseconds to it.
func TestTheEngineStaysLean(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "./cmd/hawser")
	list.Dir = RepositoryRoot()
	Lacks(t, run(t, list), "helm.sh/", "k8s.io/kubectl", "k8s.io/cli-runtime", "k8s.io/client-go/kubernetes", "k8s.io/client-go/discovery")
}
