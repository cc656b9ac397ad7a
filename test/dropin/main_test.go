// Package dropin tests Hawser among the rest of Ansible: other collections, a project's own modules,
// ansible-lint, ansible-galaxy, and releases of ansible-core that lack a private name.
package dropin

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestMain(m *testing.M) { Main(m) }

func onBoth(t *testing.T, test func(t *testing.T, tools string)) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) {
			t.Parallel()
			test(t, tools)
		})
	}
}

// expectExit runs a command that must exit with that code, and returns what it printed.
func expectExit(t *testing.T, code int, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		t.Fatalf("%s should exit with %d: %v\n%s", command, code, err, output)
	}
	return string(output)
}

// bundledCollections returns the folder of the collections that come with the ansible package, which include a real
// kubernetes.core.
func bundledCollections(t *testing.T) string {
	python := PinnedToolPath(t, Incumbent, "python")
	return OncePerPackage(t, "bundled", func() (string, error) {
		output, err := exec.Command(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'), end='')").Output()
		return string(output), err
	})
}

// withoutRealCopy returns an Ansible with the drop-in and no real kubernetes.core.
func withoutRealCopy(t *testing.T, tools string) Ansible {
	return Ansible{Tools: tools, Kubeconfig: SharedCluster(t, Newest).Kubeconfig, Dir: t.TempDir()}
}

// withPath returns an Ansible with this collections path, whose modules run in a Python that has kubernetes.
func withPath(t *testing.T, tools, path string) Ansible {
	a := withoutRealCopy(t, tools)
	a.Env = []string{"ANSIBLE_COLLECTIONS_PATH=" + path}
	a.Args = []string{"-e", "ansible_python_interpreter=" + PinnedToolPath(t, Incumbent, "python")}
	return a
}

// beforeRealCopy returns an Ansible whose drop-in was installed ahead of the ansible package's collections.
func beforeRealCopy(t *testing.T, tools string) Ansible {
	root := filepath.Join(SharedTempDir(t), "before-real-copy")
	install := Ansible{Tools: Incumbent, Env: []string{"ANSIBLE_COLLECTIONS_PATH=" + root}}.HawserCommand(t, "collection",
		"install", "--drop-in")
	said := OncePerPackage(t, root, func() ([]byte, error) { return install.CombinedOutput() })
	Contains(t, string(said), "Linked it to the real kubernetes.core 6.3.0", "community.okd", "kubevirt.core")
	Lacks(t, string(said), "Warning")
	return withPath(t, tools, root+":"+bundledCollections(t))
}

// withAndWithoutRealCopy runs a test on the oldest and the newest ansible-core, each with and without a real
// kubernetes.core.
func withAndWithoutRealCopy(t *testing.T, test func(t *testing.T, a Ansible)) {
	onBoth(t, func(t *testing.T, tools string) {
		t.Run("alone", func(t *testing.T) { test(t, withoutRealCopy(t, tools)) })
		t.Run("with a real copy", func(t *testing.T) { test(t, beforeRealCopy(t, tools)) })
	})
}

// succeed runs tasks of which none may fail.
func succeed(t *testing.T, a Ansible, tasks string, args ...any) []object.Object {
	t.Helper()
	results, printed := a.RunTasks(t, tasks, args...)
	for i, result := range results {
		if result.Bool("failed") {
			t.Fatalf("task %d failed:\n%s", i, printed)
		}
	}
	return results
}

// manager returns who created an object: "hawser", or "OpenAPI-Generator" for the Python client.
func manager(result object.Object) string {
	if entries := result.MapsAt("result", "metadata", "managedFields"); len(entries) > 0 {
		return entries[0].String("manager")
	}
	return ""
}
