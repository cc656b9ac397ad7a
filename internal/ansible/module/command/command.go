// Package command previews and guards tasks from other collections that reach a cluster: the command and shell modules,
// and some Python modules. The collection uses it only while a plan is made or applied, or a run is recorded.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/command/known"
	"github.com/hawser-k8s/hawser/internal/command/script"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Plugins returns the plugins of this package.
func Plugins() []task.Plugin {
	return []task.Plugin{
		{Kind: task.Internal, Name: "command", New: func() task.Runner { return &command{} }},
		{Kind: task.Internal, Name: "module", New: func() task.Runner { return &pythonModule{} }},
	}
}

// command runs a command or shell task and returns the result that Ansible's own module would. If it cannot run the
// command safely, the result has the reason under the key "left".
type command struct {
	argv                        []string
	script, shell, stdin        string
	chdir, creates, removes     string
	addsNewline, strips, expand bool
	readOnly, maySkip           bool
}

func (m *command) Declare(s *option.Set) {
	s.StringsVar(&m.argv, "argv", "The words of a command without a shell.")
	s.StringVar(&m.script, "script", "The text for the shell.")
	s.StringVar(&m.shell, "shell", "The shell's program.")
	s.StringVar(&m.stdin, "stdin", "As in Ansible.")
	s.PathVar(&m.chdir, "chdir", "As in Ansible.")
	s.PathVar(&m.creates, "creates", "As in Ansible.")
	s.PathVar(&m.removes, "removes", "As in Ansible.")
	s.BoolVar(&m.addsNewline, "stdin_add_newline", "As in Ansible.").Default(true)
	s.BoolVar(&m.strips, "strip_empty_ends", "As in Ansible.").Default(true)
	s.BoolVar(&m.expand, "expand_argument_vars", "As in Ansible.").Default(true)
	s.BoolVar(&m.readOnly, "read_only", "Whether only to say what the command is, without looking at this host.")
	s.BoolVar(&m.maySkip, "may_skip", "Whether a preview skips the command if it fails for want of what only the real run brings.")
}

func (m *command) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	s, err := m.parse()
	if m.readOnly {
		return m.describe(ctx, t, s, err)
	}
	dir, unreachable := m.folder(t)
	if err == nil && unreachable == nil {
		err = s.CheckProgramsExist(dir, t.Run.Shadow)
	}
	if unreachable != nil && t.Run.AfterSkipped && m.maySkip {
		err = known.NotAllowedf("its folder does not exist yet")
	}
	if t.Run.Planning && t.Run.Shadow == nil {
		err = known.NotAllowedf("its host has no shadow")
	}
	if err != nil {
		return task.Result{"left": err.Error()}, nil
	}
	if s.Writes {
		t.DeclareReadsOrWrites(run.WritesObjects)
	} else {
		t.DeclareReadsOrWrites(run.ReadsObjects)
	}
	t.Preview.UsedEndpoint = true
	result := task.Result{"cmd": m.script, "stdout": "", "stderr": "", "rc": nil, "start": nil, "end": nil, "delta": nil, "msg": ""}
	if m.script == "" {
		result["cmd"] = m.argv
	}
	if unreachable != nil {
		t.MarkWritesUnknown()
		result["failed"], result["msg"] = true, "Unable to change directory before execution: "+unreachable.Error()
		return result, nil
	}
	if m.isSkippedByCondition(t, dir, result) {
		return result, nil
	}
	return m.run(ctx, t, s, dir, result)
}

func (m *command) parse() (*script.Script, error) {
	if m.script != "" {
		return script.Parse(m.script, m.shell)
	}
	argv := make([]string, len(m.argv))
	for i, word := range m.argv {
		if argv[i] = word; m.expand {
			argv[i] = text.ExpandPath(word)
		}
	}
	return script.ParseArgs(argv)
}

func (m *command) describe(ctx context.Context, t *task.Task, s *script.Script, unknown error) (task.Result, error) {
	mentions := known.FindSignsOfWrites(m.script + strings.Join(m.argv, " "))
	result := task.Result{"names_write": mentions.Write, "may_write": mentions.MayWrite}
	if unknown == nil {
		result["uses_cluster"], result["writes_files"] = s.UsesCluster, s.WritesFiles
		result["writes"] = s.Writes
		return result, nil
	}
	result["left"] = unknown.Error()
	if t.Run.SendsOnlyReads() && known.NeedsMoreThanReadAccess(m.script+strings.Join(m.argv, " ")) {
		result["left"], result["needs_more_than_reads"] = "the preview is read-only", true
		return result, nil
	}
	words, namespaces := known.PodSelectionWords(m.script + strings.Join(m.argv, " "))
	if len(words) == 0 {
		return result, nil
	}
	newPods, err := t.Run.KubectlArgsForNewPods(ctx, namespaces)
	if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(newPods, word) }) {
		result["left"], result["needs_new_pod"] = "its pod does not run yet", true
	}
	return result, err
}

// folder returns the working directory for the command, and fails if it does not exist.
func (m *command) folder(t *task.Task) (string, error) {
	dir, err := filepath.Abs(m.chdir)
	if err != nil {
		return "", err
	}
	info, err := t.Run.Shadow.Stat(dir, true)
	if err == nil && !info.IsDir() {
		err = &os.PathError{Op: "chdir", Path: dir, Err: errors.New("not a directory")}
	}
	return dir, err
}

// isSkippedByCondition reports whether the creates or removes option skips the command. If so, it fills in the result with
// Ansible's messages, which playbooks match.
func (m *command) isSkippedByCondition(t *task.Task, dir string, result task.Result) bool {
	exists := func(pattern string) bool {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		return len(t.Run.Shadow.Glob(pattern)) > 0
	}
	path, state := m.creates, "exists"
	if m.creates == "" || !exists(m.creates) {
		if path, state = m.removes, "does not exist"; m.removes == "" || exists(m.removes) {
			return false
		}
	}
	result["msg"] = fmt.Sprintf("Did not run command since '%s' %s", path, state)
	result["stdout"] = fmt.Sprintf("skipped, since %s %s", path, state)
	result["rc"] = 0
	return true
}

func (m *command) run(ctx context.Context, t *task.Task, s *script.Script, dir string, result task.Result) (task.Result, error) {
	options := script.Options{Dir: dir, Stdin: m.stdin, Shadow: t.Run.Shadow, AfterSkippedTask: t.Run.AfterSkipped}
	options.OpensEarly = t.Run.History != nil
	options.MayBypass = t.Run.History != nil && !t.Run.Approved && !t.Check
	if m.stdin != "" && m.addsNewline {
		options.Stdin += "\n"
	}
	options.Open = func(config *credentials.Config, warn func(string)) (*store.Store, error) {
		return open(t, config, warn)
	}
	start := time.Now()
	ended, err := s.Run(ctx, options)
	if err == nil && ended.Code != 0 && ended.MaySucceedInRealRun && m.maySkip {
		err = known.NotAllowedf("it fails in the preview, perhaps for want of what a controller or a skipped task brings")
	}
	if left, err := handleUnsupported(t, err); left != nil || err != nil {
		return left, err
	}
	if ended.HasUnknownEffects {
		t.MarkWritesUnknown()
	}
	if ended.Code != 0 && ended.MaySucceedInRealRun {
		t.MarkFailureMayBeMissingObject()
	}
	t.Preview.RendersChart = ended.RendersChart
	if ended.Bypassed {
		t.Preview.BypassedEndpoint, t.Preview.HasWritingVerb = true, true
	}
	t.Notices.Releases = ended.Releases
	m.fill(result, ended, t.Run.Shadow.ReplaceWithRealPaths, start, time.Now())
	if ended.Code != 0 && t.Check {
		m.mask(t, result)
	}
	return result, nil
}

// mask hides secrets in the result of a command that failed in a preview, because Ansible prints that result and
// kubectl quotes whole patches in its errors. stdout is left unchanged if later tasks may use it.
func (m *command) mask(t *task.Task, result task.Result) {
	for _, name := range []string{"cmd", "stderr", "stdout"} {
		if printed, isText := result[name].(string); isText && (name != "stdout" || m.maySkip) {
			result[name] = t.DisplaySettings.Redactor.MaskMessage(printed)
		}
	}
	for i, word := range m.argv {
		m.argv[i] = t.DisplaySettings.Redactor.MaskMessage(word)
	}
}

// fill adds a finished command's output, exit code and times to the result, formatted as Ansible's module does.
func (m *command) fill(result task.Result, ended script.Result, real func(string) string, start, end time.Time) {
	const pythonTime = "2006-01-02 15:04:05.000000"
	took := end.Sub(start)
	result["start"], result["end"] = start.Format(pythonTime), end.Format(pythonTime)
	result["delta"] = fmt.Sprintf("%d%s", int(took.Hours()), time.Time{}.Add(took).Format(":04:05.000000"))
	result["changed"], result["rc"] = true, ended.Code
	for name, printed := range map[string]string{"stdout": ended.Stdout, "stderr": ended.Stderr} {
		if printed = real(printed); m.strips {
			printed = strings.TrimRight(printed, "\r\n")
		}
		result[name] = printed
	}
	if ended.Code != 0 {
		result["failed"], result["msg"] = true, "non-zero return code"
	}
}

// open returns the Store for a command. In a real run the program prints the server's warnings itself, and in a preview
// they go to the report.
func open(t *task.Task, config *credentials.Config, warn func(string)) (*store.Store, error) {
	if t.Check {
		warn = t.Warn
	}
	return t.OpenStoreWithWarnFunc(config, warn)
}

// handleUnsupported handles a program that was stopped halfway because it did something unsupported. In a preview, its
// writes are discarded and the task counts as skipped. In a real run, the task fails.
func handleUnsupported(t *task.Task, err error) (task.Result, error) {
	notAllowed, isUnknown := errors.AsType[*known.NotAllowedError](err)
	switch {
	case t.NeedsMoreRunFiles():
		return task.Result{}, t.DiscardPreviewedWrites()
	case isUnknown && t.Check:
		return task.Result{"left": notAllowed.Error(), "discarded": true}, t.DiscardPreviewedWrites()
	case isUnknown && !t.Run.Approved:
		return nil, fmt.Errorf("the command was stopped, since its writes are recorded, and %w", notAllowed)
	case isUnknown:
		return nil, fmt.Errorf("the command was stopped, since the plan has it guarded, and %w", notAllowed)
	}
	return nil, err
}
