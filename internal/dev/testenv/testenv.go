// Package testenv gives tests the real things: the pinned tools, the built binaries, a control
// plane and ansible-playbook. Each is made once for a test binary, when a test first asks for it.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The tool environments, as tools/envs declares them.
const (
	Newest      = "newest"    // Kubernetes 1.34 and ansible-core 2.20
	Oldest      = "oldest"    // Kubernetes 1.24 and ansible-core 2.16
	Incumbent   = "incumbent" // kubernetes.core and Helm 3
	Peers       = "peers"     // Helm 4, kustomize and OpenSSH
	AnsibleLint = "ansible-lint"
	Runner      = "runner" // ansible-runner, with no Ansible of its own
)

var (
	cleanups struct {
		sync.Mutex
		funcs []func()
	}
	shared sync.Map
)

// Main must be the TestMain of every package that uses testenv, because it runs the cleanups after the last test.
func Main(m *testing.M) {
	code := m.Run()
	for _, cleanup := range slices.Backward(cleanups.funcs) {
		cleanup()
	}
	os.Exit(code)
}

// AtExit runs cleanup after the last test of the package.
func AtExit(cleanup func()) {
	cleanups.Lock()
	defer cleanups.Unlock()
	cleanups.funcs = append(cleanups.funcs, cleanup)
}

// OncePerPackage calls create for the first test that asks for a key, and returns the same value to all later tests.
func OncePerPackage[T any](t testing.TB, key string, create func() (T, error)) T {
	t.Helper()
	stored, _ := shared.LoadOrStore(key, sync.OnceValues(create))
	get, _ := stored.(func() (T, error))
	value, err := get()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// RepositoryRoot returns the top of the checkout.
var RepositoryRoot = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
})

// SkipOrFailInCI skips a test that this host cannot run. Under .ci/run, which must run every test, it fails the test
// instead.
func SkipOrFailInCI(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("HAWSER_TEST_NO_SKIP") != "" {
		t.Fatalf("would skip: "+format, args...)
	}
	t.Skipf(format, args...)
}

// PinnedToolPath returns the path of a pinned program, and skips the test without it or with -short.
func PinnedToolPath(t testing.TB, environment, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs " + name + "; make test runs it")
	}
	return installedTool(t, environment, name)
}

func installedTool(t testing.TB, environment, name string) string {
	t.Helper()
	// make test-next-ansible puts another Ansible in the place of the newest.
	isOfAnsible := strings.HasPrefix(name, "ansible") || name == "python"
	if other := os.Getenv("HAWSER_TEST_ANSIBLE"); other != "" && environment == Newest && isOfAnsible {
		environment = other
	}
	path := filepath.Join(RepositoryRoot(), ".tools", environment, "bin", name)
	if _, err := os.Stat(path); err != nil {
		SkipOrFailInCI(t, "%s is not in .tools/%s; make tools installs it where there is micromamba, mamba or conda", name, environment)
	}
	return path
}

// SharedTempDir returns a folder that lasts until the last test of the package, and that every user may read.
func SharedTempDir(t testing.TB) string {
	t.Helper()
	return OncePerPackage(t, "scratch", func() (string, error) {
		dir, err := os.MkdirTemp("", "hawser-test-")
		AtExit(func() { _ = os.RemoveAll(dir) })
		if err != nil {
			return "", err
		}
		return dir, os.Chmod(dir, 0o755)
	})
}

// HawserBinary returns bin/hawser, built from the current source, with hawser-helm beside it.
func HawserBinary(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the built binaries; make test runs it")
	}
	return OncePerPackage(t, "hawser", func() (string, error) {
		return filepath.Join(RepositoryRoot(), "bin", "hawser"), run(exec.Command("make", "-s", "-C", RepositoryRoot(), "build"))
	})
}

// DropInCollectionsPath returns a collections path that has hawser.k8s and the drop-in, but no real kubernetes.core.
func DropInCollectionsPath(t testing.TB) string {
	t.Helper()
	hawser := HawserBinary(t)
	path := filepath.Join(SharedTempDir(t), "collections")
	return OncePerPackage(t, "drop-in", func() (string, error) {
		command := exec.Command(hawser, "collection", "install", "--drop-in", "--path", path)
		command.Env = []string{"HOME=" + path}
		return path, run(command)
	})
}

// WriteFile writes a file under a folder, making its parents, and returns its path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(content), mode))
	return path
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
