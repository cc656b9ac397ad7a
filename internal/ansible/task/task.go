package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Request is what the collection's Python sends. It is private to one version of Hawser.
type Request struct {
	Version     string            `json:"version"`
	Kind        string            `json:"kind"`
	Name        string            `json:"name"`
	InvokedAs   string            `json:"invoked_as"`
	Args        map[string]any    `json:"args"`
	FromGroups  []string          `json:"from_groups"` // the Args that only an action group's defaults gave
	Check       bool              `json:"check"`
	Diff        bool              `json:"diff"`
	Progress    string            `json:"progress"` // where waits say what they wait for
	Environment map[string]string `json:"environment"`
	Files       text.Overlay      `json:"files"`
	Rendered    []Rendered        `json:"rendered"`
	Run         run.Settings      `json:"run"`
	Caller      Caller            `json:"caller"`
	Call        json.RawMessage   `json:"call,omitempty"` // the operation that a connection plugin is to carry out
}

// Rendered is one file of the template option, as the controller rendered it.
type Rendered struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Caller identifies the task, for pruning.
type Caller struct {
	Host         string            `json:"host"`
	Task         string            `json:"task"`
	Loop         bool              `json:"loop"`
	FixedSetName bool              `json:"fixed_set_name"` // set_name is not a template
	Claims       map[string]string `json:"claims"`
}

// Task is one run of a plugin.
type Task struct {
	Request
	Options *option.Set
	// View holds the redactor, and what the user wants to see of objects.
	View change.View
	// Notices are for the report.
	Notices journal.Notices
	// Preview says how a task that check mode would have held back was previewed all the same.
	Preview journal.Preview
	// Postscript, which is masked already, ends the message and the stderr of a failure.
	Postscript string

	ctx          context.Context
	call         *run.Call
	lacks        journal.Missing
	rejected     bool
	failures     []string // their messages, for the report
	partlyFailed bool     // some object has failed, though the task may go on

	mu       sync.Mutex
	warnings []string
}

// Warn adds an Ansible warning, once. It is safe for concurrent use.
func (t *Task) Warn(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.warnings, message) {
		t.warnings = append(t.warnings, message)
	}
}

// Warnf is Warn with a format.
func (t *Task) Warnf(format string, args ...any) { t.Warn(fmt.Sprintf(format, args...)) }

// Secrets is what the task's redactor knows.
func (t *Task) Secrets() *secret.Set { return &t.View.Redactor.Secrets }

// Conceal keeps credentials out of the whole result, as Ansible does for a no_log option.
func (t *Task) Conceal(credentials ...string) { t.View.Redactor.Conceal(credentials...) }

// Connect returns the Store of the cluster that some credentials reach, without contacting it.
func (t *Task) Connect(credentials cluster.Credentials) (*store.Store, error) {
	config, err := t.resolve(credentials)
	if err != nil {
		return nil, err
	}
	return t.Open(config)
}

func (t *Task) resolve(credentials cluster.Credentials) (*cluster.Config, error) {
	credentials.Files = t.Files
	credentials.Shadow = t.Run.Shadow
	return credentials.Resolve()
}

// Open returns the task's Store, whose mode the run decides.
func (t *Task) Open(config *cluster.Config) (*store.Store, error) {
	return t.OpenWithWarnings(config, t.Warn)
}

// OpenWithWarnings is Open with another ear for the warnings of the server and the preview.
func (t *Task) OpenWithWarnings(config *cluster.Config, warn func(string)) (*store.Store, error) {
	return t.call.Open(t.ctx, config, warn)
}

// NeedsState reports whether the controller will send the request again, with a state that the task has asked for.
func (t *Task) NeedsState() bool { return t.call.NeedsState() }

// Assumes reports whether the task sees what a preview has written, for which no wait would bring more.
func (t *Task) Assumes() bool { return t.call.Assumes() }

// PreviewState returns what the tasks of a preview share on this host, or nil outside one.
func (t *Task) PreviewState() (*runfolder.RunState, error) { return t.call.PreviewState(t.ctx) }

// PreviewInPlan puts the task in check mode if the run makes a plan, whatever its check_mode says.
// Every module that reads or writes objects gets that. Others that can write to a cluster ask for it.
func (t *Task) PreviewInPlan() {
	t.Check = t.Check || t.Run.Planning
	t.call.Check = t.Check
}

// SetUse is for a plugin whose use of a cluster depends on its arguments.
func (t *Task) SetUse(use run.Use) {
	t.call.Use = use
	t.PreviewInPlan()
}

// MarkFailed says that some of the task's writes are not known, though its result is its own to give.
func (t *Task) MarkFailed() { t.partlyFailed = true }

// MarkMissingObject says that the task may have failed for want of an object.
func (t *Task) MarkMissingObject() { t.lacks = journal.MissingObject }

// noteFailure tells the journal why the task has failed, and whether the server has refused it or it lacks
// something that a later stage may bring.
func (t *Task) noteFailure(err error) {
	if err != nil {
		t.addFailure(err)
	}
	_, timedOut := errors.AsType[*wait.Error](err)
	switch {
	case timedOut || apierrors.IsNotFound(err) || cluster.IsNotServed(err):
		t.lacks = journal.MissingObject
	case errors.Is(err, fs.ErrNotExist):
		t.lacks = journal.MissingFile
	case err != nil:
		t.rejected = refusalIn(err).code != 0
	}
}

// Discard makes the preview forget what the task has written so far, in clusters and in files.
func (t *Task) Discard() error {
	t.Preview.Discarded = !t.NeedsState() // Otherwise the same call is made again.
	t.call.Discard()
	return t.Run.Shadow.Undo()
}

// describe adds to the call's record how its changes are to be shown.
func (t *Task) describe(call *journal.Call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	call.Hidden = t.View.Hidden
	call.ShowSecrets = t.View.ShowSecrets
	call.Failed = t.partlyFailed
	call.Failures = t.failures
	call.Lacks = t.lacks
	call.Rejected = t.rejected
	call.Notices = journal.Notices{Releases: t.Notices.Releases, Drift: t.Notices.Drift}
	call.Preview = t.describePreview()
	for _, warning := range t.warnings {
		masked := t.View.Redactor.MessageWithoutCredentials(t.Run.Shadow.RealPaths(warning))
		if call.Warnings = append(call.Warnings, masked); slices.Contains(t.Notices.RedundantWarnings, warning) {
			call.RedundantWarnings = append(call.RedundantWarnings, masked)
		}
	}
}
