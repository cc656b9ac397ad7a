package module

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/pod"
	"github.com/hawser-k8s/hawser/internal/input/shellwords"
)

var execPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_exec", Group: "k8s",
	Summary: "Run a command in a pod",
	Description: "Runs a command to its end, with no shell and no terminal. The task fails unless the exit code is 0, " +
		"and always counts as a change. In check mode it is skipped; give a command that only reads `check_mode: false`.",
	Examples: `- name: Run a script of SQL
  hawser.k8s.k8s_exec:
    namespace: shop
    pod: database-0
    command: psql --username shop
    stdin: "{{ lookup('file', 'schema.sql') }}"

- name: Ask whether a file is there
  hawser.k8s.k8s_exec:
    namespace: shop
    pod: database-0
    command: test -e /data/ready
  register: probe
  failed_when: probe.rc | default(2) > 1
  changed_when: false
  check_mode: false
`,
	Returns: []task.ReturnValueDoc{
		{Name: "rc", Type: "int", When: "when the command ran", Description: "Its exit code. `return_code` is the same."},
		{Name: "stdout", Type: "str", When: "when the command ran", Description: "Its standard output, also as `stdout_lines`."},
		{Name: "stderr", Type: "str", When: "when the command ran", Description: "Its standard error, also as `stderr_lines`."},
	},
	New:     func() task.Runner { return &execute{} },
	Phrases: execPhrases,
}

type execute struct {
	auth           ConnectionOptions
	container      pod.Container
	command, stdin string
}

func declareContainer(s *option.Set, c *pod.Container, description string) {
	s.StringVar(&c.Namespace, "namespace", "The pod's namespace.").Required()
	s.StringVar(&c.Pod, "pod", "The pod's name.").Required()
	s.StringVar(&c.Name, "container", description)
}

func (m *execute) Declare(s *option.Set) {
	declareContainer(s, &m.container,
		"The container. By default the one that the annotation `kubectl.kubernetes.io/default-container` names, or else the first.")
	s.StringVar(&m.command, "command",
		"The command. It is split into words as a shell would, but nothing is expanded. "+
			"The API server's audit log can show it, so pass secrets in `stdin`.").Required()
	s.StringVar(&m.stdin, "stdin", "Text for the command's standard input, as it is: no line break is added.")
	m.auth.Declare(s)
}

func (m *execute) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	words, err := shellwords.Split(m.command)
	if err != nil {
		return nil, fmt.Errorf("command cannot be split into words: %w", err)
	} else if len(words) == 0 {
		return nil, errors.New("command is empty")
	}
	// With changed_when: false, the user has declared that the command only reads, so check_mode: false is honoured.
	if !t.Run.ChangedWhenFalse {
		t.ForceCheckModeInPlan()
	}
	if t.Check {
		return t.MarkSkippedByPreview(commandResult(pod.ExecOutput{}), "The command is not run in check mode."), nil
	}
	if t.Run.Planning && t.Run.SendsOnlyReads() {
		return skipAsReadOnly(t, commandResult(pod.ExecOutput{})), nil
	}
	if m.container.Store, err = m.auth.ConnectForPods(t); err != nil {
		return nil, err
	} else if m.container.IsPodChangedByPreview(ctx) {
		return skipForPod(t, m.container, commandResult(pod.ExecOutput{})), nil
	}
	var stdin io.Reader
	if t.Options.WasGiven("stdin") {
		stdin = strings.NewReader(m.stdin)
	}
	var output pod.ExecOutput
	container, err := m.container.WithDefaultContainer(ctx)
	if err == nil {
		output, err = container.Run(ctx, words, stdin)
	}
	if err != nil {
		return nil, fmt.Errorf("Failed to execute on pod %s due to : %w", container.Pod, err) // Playbooks match the phrase.
	} else if output.Code != 0 {
		err = fmt.Errorf("the command in %s ended with exit code %d", container, output.Code)
	}
	return commandResult(output), err
}

// skipForPod skips a task whose pod will exist only in the real run.
func skipForPod(t *task.Task, c pod.Container, result task.Result) task.Result {
	t.Preview.NotPreviewedReason = "its pod does not run yet"
	return t.MarkSkippedByPreview(result,
		fmt.Sprintf("The preview skips this, because only the real run can reach Pod %s/%s.", c.Namespace, c.Pod))
}

// skipAsReadOnly skips a task in a read-only preview, which runs no command in a container, not even to compare files.
func skipAsReadOnly(t *task.Task, result task.Result) task.Result {
	t.Preview.NotPreviewedReason = "the preview is read-only"
	return t.MarkSkippedByPreview(result, "A read-only preview skips this, because it runs no command in a container.")
}

func commandResult(output pod.ExecOutput) task.Result {
	return task.Result{
		"changed":     true,
		"rc":          output.Code,
		"return_code": output.Code,
		"stdout":      string(output.Stdout),
		"stderr":      string(output.Stderr),
	}
}
