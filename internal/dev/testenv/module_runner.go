package testenv

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/module"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

// ModuleRunner runs a module in the built binary, as the action plugin does. It bypasses Ansible, which takes a second to
// start, so use it for behaviour that does not depend on Ansible.
type ModuleRunner struct {
	Binary string // "hawser" by default
	// InProcess makes RunAllowingFailure, Run and RunExpectingFailure call the module directly, so that they work with
	// -short and count as coverage.
	InProcess   bool
	Plugins     []task.Plugin // with InProcess, plugins in addition to those of the hawser binary
	Kubeconfig  string
	Check, Diff bool
	NoLog       bool
	Env         []string // NAME=value
	Caller      task.CallingTask
}

// Command returns a command that runs a module. args is YAML, and is a format for fmt.Sprintf if there are formatArgs.
func (e ModuleRunner) Command(t testing.TB, name, args string, formatArgs ...any) *exec.Cmd {
	t.Helper()
	binary := HawserBinary(t)
	if e.Binary != "" {
		binary = filepath.Join(filepath.Dir(binary), e.Binary)
	}
	command := exec.Command(binary, task.EngineSubcommand)
	command.Stdin = strings.NewReader(JSON(e.request(t, name, args, formatArgs)))
	command.Env = append(append(sandbox.IsolatedEnviron(), "KUBECONFIG="+e.Kubeconfig, "HOME="+SharedTempDir(t)+"/no-home"), e.Env...)
	return command
}

func (e ModuleRunner) request(t testing.TB, name, args string, formatArgs []any) task.Request {
	t.Helper()
	request := task.Request{
		Version:   version.Number,
		Kind:      task.Module,
		Name:      name,
		InvokedAs: name,
		Check:     e.Check,
		Diff:      e.Diff,
		Caller:    e.Caller,
		Args:      YAML(t, "args:\n  "+strings.ReplaceAll(args, "\n", "\n  "), formatArgs...).Map("args"),
	}
	request.Run.NoLog = e.NoLog
	return request
}

func (e ModuleRunner) serve(t testing.TB, request task.Request) object.Object {
	t.Helper()
	if e.Binary != "" || e.Env != nil {
		t.Fatal("Binary and Env need a process of their own")
	}
	isolateEnvironment()
	if request.Args["kubeconfig"] == nil && e.Kubeconfig != "" && request.Name != "kubeconfig" {
		request.Args["kubeconfig"] = e.Kubeconfig
	}
	var output bytes.Buffer
	Must(t, task.Serve(context.Background(), append(module.Plugins(), e.Plugins...), strings.NewReader(JSON(request)), &output))
	result, err := object.Decode(output.Bytes())
	Must(t, err)
	return result
}

// isolateEnvironment removes the developer's variables that could lead a module in this process to another cluster.
var isolateEnvironment = sync.OnceFunc(func() {
	kept := sandbox.IsolatedEnviron()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); !slices.Contains(kept, variable) &&
			!strings.HasPrefix(name, "HAWSER_TEST_") && name != "GOGC" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("KUBECONFIG", os.DevNull)
})

// RunAllowingFailure runs a module and returns its result, whether or not the module failed.
func (e ModuleRunner) RunAllowingFailure(t testing.TB, name, args string, formatArgs ...any) object.Object {
	t.Helper()
	if e.InProcess {
		return e.serve(t, e.request(t, name, args, formatArgs))
	}
	var stderr bytes.Buffer
	command := e.Command(t, name, args, formatArgs...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, &stderr)
	}
	result, err := object.Decode(output)
	Must(t, err)
	return result
}

// Run runs a module and returns its result. It fails the test if the module fails.
func (e ModuleRunner) Run(t testing.TB, name, args string, formatArgs ...any) object.Object {
	t.Helper()
	result := e.RunAllowingFailure(t, name, args, formatArgs...)
	if result.Bool("failed") {
		t.Fatalf("%s failed: %s", name, result["msg"])
	}
	return result
}

// RunExpectingFailure runs a module that must fail, and returns its result. The message is result.String("msg").
func (e ModuleRunner) RunExpectingFailure(t testing.TB, name, args string, formatArgs ...any) object.Object {
	t.Helper()
	result := e.RunAllowingFailure(t, name, args, formatArgs...)
	if !result.Bool("failed") {
		t.Fatalf("%s should have failed, but gave %.2000s", name, JSON(result))
	}
	return result
}
