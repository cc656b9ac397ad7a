// Package promises tests compatibility with earlier releases: every option and command that a release offered still
// exists, and everything that it stored can still be read. Each release has a folder in testdata, which its own binary
// recorded and which never changes. To record a release:
//
//	go test ./test/promises -record=/path/to/the/release/bin/hawser
package promises

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

var record = flag.String("record", "", "the hawser binary of a release, to record in testdata")

func TestMain(m *testing.M) { Main(m) }

// build is one build of Hawser, with its collection installed, and the cluster that it reaches.
type build struct {
	t           *testing.T
	binary      string
	collections string
	ansible     Ansible
}

func install(t *testing.T, binary, kubeconfig string) build {
	collections := t.TempDir()
	ansible := Ansible{Tools: Newest, Kubeconfig: kubeconfig, Env: []string{"ANSIBLE_COLLECTIONS_PATH=" + collections}}
	b := build{t, binary, collections, ansible}
	b.hawser(0, "collection", "install", "--drop-in", "--path", collections)
	return b
}

// hawser runs a command that must exit with a code, and returns its standard output.
func (b build) hawser(code int, args ...string) string {
	b.t.Helper()
	var stderr strings.Builder
	command := exec.Command(b.binary, args...)
	command.Env = append(sandbox.IsolatedEnviron(), "HOME="+SharedTempDir(b.t)+"/no-home", "KUBECONFIG="+b.ansible.Kubeconfig)
	command.Stderr = &stderr
	output, err := command.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || command.ProcessState.ExitCode() != code {
		b.t.Fatalf("%s should exit with %d: %v\n%s%s", command, code, err, output, &stderr)
	}
	return string(output)
}

// forEachRelease runs a test with the folder of each release. With -record, it first adds to the
// folder of that release, unless the file that the test reads is there.
func forEachRelease(t *testing.T, file string, recordInto, test func(t *testing.T, folder string)) {
	if *record != "" {
		version := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(build{t: t, binary: *record}.hawser(0, "version"))
		folder := testdata(t, version)
		if _, err := os.Stat(filepath.Join(folder, file)); err == nil {
			t.Fatalf("%s is recorded already, and must not change", version)
		}
		Must(t, os.MkdirAll(folder, 0o755))
		recordInto(t, folder)
	}
	folders, _ := filepath.Glob(testdata(t, "*.*.*"))
	if len(folders) == 0 {
		t.Fatal("no release is recorded")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, folder) })
	}
}

func testdata(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	Must(t, err)
	return path
}

func read(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(content)
}
