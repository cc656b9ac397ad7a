// Package cli runs the built binary against a real control plane, with the scripts in testdata. Each script has its own
// namespace, $NS, which is also its context's namespace. The expected output is in golden files inside the script;
// -update rewrites them.
package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestScripts(t *testing.T) {
	c := testenv.SharedCluster(t, testenv.Newest)
	c.SkipWithoutControllers(t)
	path := strings.Join([]string{filepath.Dir(testenv.HawserBinary(t)),
		filepath.Dir(testenv.PinnedToolPath(t, testenv.Newest, "kubectl")), "/usr/bin", "/bin"}, ":")
	other := testenv.SharedCluster(t, testenv.Oldest)
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			namespace := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-") // The same on each run, for golden files.
			c.Apply(t, "", "{kind: Namespace, metadata: {name: %s}}", namespace)
			env.Setenv("NS", namespace)
			env.Setenv("KUBECONFIG", c.KubeconfigFor(t, "", "", namespace))
			env.Setenv("OTHER_CLUSTER", other.Kubeconfig)
			env.Setenv("HELM", testenv.PinnedToolPath(t, testenv.Incumbent, "helm"))
			env.Setenv("PATH", path)
			env.Setenv("HOME", env.WorkDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "terminal": terminal, "mode": mode},
	})
}

// exits CODE COMMAND... runs a command that must exit with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	_, _ = io.WriteString(ts.Stdout(), repeatable(stdout))
	_, _ = io.WriteString(ts.Stderr(), stderr)
	checkExit(ts, err, args[0])
}

// repeatable replaces the server's address and the time, which differ in each run.
func repeatable(output string) string {
	output = regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAllString(output, "SERVER")
	return regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d( UTC|Z)`).ReplaceAllString(output, "TIME")
}

func checkExit(ts *testscript.TestScript, err error, want string) {
	got := "0"
	if err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != want {
		ts.Fatalf("the exit code is %s, want %s", got, want)
	}
}

// terminal CODE ANSWER SHELL-COMMAND [MEANWHILE] runs a command on a terminal. At its question, it
// runs the shell command MEANWHILE and then types ANSWER. Escapes are printed as ^[.
func terminal(ts *testscript.TestScript, _ bool, args []string) {
	shell := func(script string) *exec.Cmd {
		command := exec.Command("/bin/sh", "-c", script)
		command.Dir = ts.MkAbs(".")
		for _, name := range []string{"PATH", "HOME", "KUBECONFIG", "NO_COLOR"} {
			command.Env = append(command.Env, name+"="+ts.Getenv(name))
		}
		return command
	}
	command := shell(args[2])
	screen, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
	ts.Check(err)
	defer func() { _ = screen.Close() }()
	var shown []byte
	for chunk, asked := make([]byte, 4096), false; err == nil; {
		var n int
		n, err = screen.Read(chunk)
		if shown = append(shown, chunk[:n]...); !asked && strings.Contains(string(shown), "[y/N] ") {
			if asked = true; len(args) > 3 {
				ts.Check(shell(args[3]).Run())
			}
			_, err = io.WriteString(screen, args[1]+"\n")
		}
	}
	text := strings.NewReplacer("\r\n", "\n", "\x1b", "^[").Replace(string(shown))
	_, _ = io.WriteString(ts.Stdout(), repeatable(text))
	checkExit(ts, command.Wait(), args[0])
}

// mode PERMISSIONS FILE checks a file's permissions.
func mode(ts *testscript.TestScript, _ bool, args []string) {
	info, err := os.Stat(ts.MkAbs(args[1]))
	ts.Check(err)
	if got := fmt.Sprintf("%04o", info.Mode().Perm()); got != args[0] {
		ts.Fatalf("%s has mode %s, want %s", args[1], got, args[0])
	}
}
