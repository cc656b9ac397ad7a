package testenv

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/version"
)

// Engine runs a module in the built binary as the action plugin does, but without Ansible, which
// takes a second to start. Use it for behaviour that does not depend on Ansible.
type Engine struct {
	Binary      string // "hawser" by default
	Kubeconfig  string
	Check, Diff bool
	NoLog       bool
	Env         []string // NAME=value
	Caller      task.Caller
}

// Command prepares a run of a module, whose args are YAML that is formatted if there are formatArgs.
func (e Engine) Command(t testing.TB, module, args string, formatArgs ...any) *exec.Cmd {
	t.Helper()
	binary := Hawser(t)
	if e.Binary != "" {
		binary = filepath.Join(filepath.Dir(binary), e.Binary)
	}
	request := task.Request{
		Version:   version.Number,
		Kind:      task.Module,
		Name:      module,
		InvokedAs: module,
		Check:     e.Check,
		Diff:      e.Diff,
		Caller:    e.Caller,
		Args:      YAML(t, "args:\n  "+strings.ReplaceAll(args, "\n", "\n  "), formatArgs...).Map("args"),
	}
	request.Run.NoLog = e.NoLog
	command := exec.Command(binary, task.Command)
	command.Stdin = strings.NewReader(JSON(request))
	command.Env = append(append(sandbox.Environ(), "KUBECONFIG="+e.Kubeconfig, "HOME="+Scratch(t)+"/no-home"), e.Env...)
	return command
}

// Try runs a module and returns its result, failed or not.
func (e Engine) Try(t testing.TB, module, args string, formatArgs ...any) object.Object {
	t.Helper()
	var stderr bytes.Buffer
	command := e.Command(t, module, args, formatArgs...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", module, err, &stderr)
	}
	result, err := object.Decode(output)
	Must(t, err)
	return result
}

// Run is Try for a task that must succeed.
func (e Engine) Run(t testing.TB, module, args string, formatArgs ...any) object.Object {
	t.Helper()
	result := e.Try(t, module, args, formatArgs...)
	if result.Bool("failed") {
		t.Fatalf("%s failed: %s", module, result["msg"])
	}
	return result
}

// Fail is Try for a task that must fail; its message is result.String("msg").
func (e Engine) Fail(t testing.TB, module, args string, formatArgs ...any) object.Object {
	t.Helper()
	result := e.Try(t, module, args, formatArgs...)
	if !result.Bool("failed") {
		t.Fatalf("%s should have failed, but gave %.2000s", module, JSON(result))
	}
	return result
}
