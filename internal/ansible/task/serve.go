package task

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"k8s.io/klog/v2"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/process/version"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// EngineSubcommand is the command-line argument with which the collection starts an engine process.
const EngineSubcommand = "ansible"

// Main serves requests on standard input and output, and returns the exit code. That is 0 whenever a result was
// written, even the result of a failed task.
func Main(plugins []Plugin) int {
	out := os.Stdout
	os.Stdout = os.Stderr     // Output from libraries must not mix with the result.
	interrupt.IgnoreSIGPIPE() // A Helm rollback under atomic must go on even if Ansible has exited and closed the pipe.
	klog.SetLogger(klog.Logger{})
	ansible, _ := strconv.Atoi(os.Args[len(os.Args)-1]) // On the controller, the last argument is Ansible's process id.
	if err := Serve(interrupt.WithParentExit(interrupt.SignalContext(), ansible), plugins, os.Stdin, out); err != nil {
		fmt.Fprintln(os.Stderr, "hawser:", err)
		return 1
	}
	return 0
}

// Serve answers requests until its input ends. The requests share HTTP connections, and no other state.
func Serve(ctx context.Context, plugins []Plugin, in io.Reader, out io.Writer) error {
	requests := json.NewDecoder(in)
	environment := os.Environ()
	requests.UseNumber()
	e := &engine{plugins: plugins, out: out}
	for first := true; ; first = false {
		if more, _ := interrupt.AwaitOrCancel(ctx, func() (bool, error) { return first || requests.More(), nil }); !more && !first {
			return nil
		}
		var request Request
		unread := requests.Decode(&request)
		if !first {
			setEnvironment(environment)
		}
		if err := e.answer(ctx, request, unread); err != nil || unread != nil || ctx.Err() != nil {
			return err
		}
	}
}

func setEnvironment(variables []string) {
	os.Clearenv()
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // The process started with this variable, so its name is valid.
	}
}

// engine is the state that the requests of one process share.
type engine struct {
	plugins    []Plugin
	out        io.Writer
	transports credentials.TransportCache
}

// answer runs one request and writes its result. unread is the error from decoding the request, if there was one.
func (e *engine) answer(ctx context.Context, request Request, unread error) error {
	t := &Task{Request: request, ctx: ctx, Options: &option.Set{}, DisplaySettings: change.DisplaySettings{Redactor: &redact.Redactor{}}}
	t.Secrets().NoLog = t.Run.NoLog
	t.Options.Locate = t.Run.Shadow.PathForReading
	defer t.Run.Shadow.Close()
	t.call = &run.PluginCall{
		Settings: t.Run, Check: t.Check, Diff: t.Diff, IsLookup: t.Kind == Lookup, Secrets: t.Secrets(), Warn: t.Warn, Describe: t.describe,
		Transports: &e.transports,
	}
	result, err := t.run(ctx, e.plugins, unread, e.out)
	if result == nil {
		result = Result{}
	}
	if err = cmp.Or(err, t.call.Err()); !t.Diff && (err != nil || len(t.warnings) > 0) {
		_ = t.call.LoadEarlierSecrets(ctx) // If this fails too, the task's own error is still the one to report.
	}
	t.noteFailure(err)
	ended, unsaved := t.call.SaveForLaterTasks(ctx, err != nil)
	err = cmp.Or(err, unsaved)
	if _, set := result["changed"]; !set {
		result["changed"] = false
	}
	if err != nil {
		result["failed"] = true
		failure := t.FailureResult(err)
		if code, refused := failure["status"]; refused {
			failure["error"] = code // Older releases of kubernetes.core return the status code under this key.
		}
		maps.Copy(result, failure)
		if t.isHelm() {
			t.addHelmPhrases(result, err)
		}
		if stderr, isText := result["stderr"].(string); isText {
			result["stderr"] = t.DisplaySettings.Redactor.MaskMessage(stderr) + t.FailureSuffix
		}
		if t.FailureSuffix != "" && !t.Run.NoLog { // Ansible prints a failure's msg even with no_log.
			result["msg"] = fmt.Sprintf("%s\n%s", result["msg"], strings.TrimSuffix(t.FailureSuffix, "\n"))
		}
	}
	for i, warning := range t.warnings {
		t.warnings[i] = t.DisplaySettings.Redactor.MaskMessage(warning)
	}
	if len(t.warnings) > 0 {
		result["warnings"] = t.warnings
	}
	// A failed result is masked in full, because Ansible prints all of it by default.
	encoded, err := t.DisplaySettings.Redactor.EncodeResult(result, err != nil && !t.DisplaySettings.ShowSecrets)
	if err != nil {
		return err
	}
	if t.Run.Shadow != nil && t.Kind != Internal {
		encoded = []byte(t.Run.Shadow.ReplaceWithRealPaths(string(encoded)))
	}
	// This part is added after masking and as base64, because Ansible would strip parts of it, and masking a short
	// password could corrupt it. Its content is already encrypted.
	if !ended.IsZero() {
		forCollection, _ := json.Marshal(ended) // Plain data cannot fail to encode.
		encoded = fmt.Appendf(encoded[:len(encoded)-1], `,"hawser_run":%q}`, base64.StdEncoding.EncodeToString(forCollection))
	}
	_, err = e.out.Write(append(encoded, '\n'))
	return err
}

func (t *Task) run(ctx context.Context, plugins []Plugin, unread error, out io.Writer) (Result, error) {
	if t.Version != "" && t.Version != version.Number {
		engine, _ := os.Executable()
		return nil, fmt.Errorf("the collection hawser.k8s is version %s but its engine, %s, is version %s; "+
			"run 'hawser collection install' with the hawser that you want, which installs both", t.Version, engine, version.Number)
	}
	if unread != nil {
		return nil, fmt.Errorf("cannot read the request: %w", unread)
	}
	i := slices.IndexFunc(plugins, func(p Plugin) bool { return p.Kind == t.Kind && p.Name == t.Name })
	if i < 0 {
		return nil, fmt.Errorf("this engine has no %s %s; run 'hawser collection install' again", t.Kind, t.Name)
	}
	// The task's environment arrives in the request, because other users could read it on a command line.
	for name, value := range t.Environment {
		if err := os.Setenv(name, value); err != nil {
			return nil, fmt.Errorf("cannot set the environment variable %q: %w", name, err)
		}
	}
	object.ConvertJSONNumbers(t.Args)
	t.plugin = plugins[i]
	runner := t.plugin.New()
	if t.call.Access = t.plugin.Access; t.call.Access != 0 {
		t.ForceCheckModeInPlan()
	}
	t.plugin.Declare(runner, t.Options, &t.call.IgnoredFields)
	t.Options.DropUndeclaredArgs(t.Args, t.FromGroups)
	if t.Args["template"] != nil && t.Name != "k8s" {
		// Playbooks match this message of kubernetes.core.
		return nil, errors.New("'template' is only a supported parameter for the 'k8s' module.")
	}
	for name := range t.Args {
		// Ansible's lookups ignore unknown options, so this is only a warning.
		if t.Kind == Lookup && t.Options.Find(name) == nil {
			t.Warnf("the %s lookup has no option %s, and ignores it", t.Name, name)
			delete(t.Args, name)
		}
	}
	parsed, err := t.Options.Parse(t.InvokedAs, t.Args)
	t.MaskInResult(parsed.Secrets...)
	t.warnings = append(t.warnings, parsed.Warnings...)
	if err != nil {
		return nil, err
	}
	if t.Diff {
		if err := t.call.LoadEarlierSecrets(ctx); err != nil {
			return nil, err
		}
	}
	ctx, end := t.withProgress(ctx, out)
	defer end()
	t.ctx = ctx
	return t.runInShadow(ctx, runner)
}
