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
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Request is the JSON that the collection's Python code sends for one task. Its format may change with any version of
// Hawser.
type Request struct {
	Version     string              `json:"version"`
	Kind        string              `json:"kind"`
	Name        string              `json:"name"`
	InvokedAs   string              `json:"invoked_as"`
	Args        map[string]any      `json:"args"`
	FromGroups  []string            `json:"from_groups"` // the Args that came only from an action group's module_defaults
	Check       bool                `json:"check"`
	Diff        bool                `json:"diff"`
	Progress    string              `json:"progress"` // where to report the progress of waits
	Environment map[string]string   `json:"environment"`
	Files       text.DecryptedFiles `json:"files"`
	Rendered    []RenderedTemplate  `json:"rendered"`
	Run         run.Settings        `json:"run"`
	Caller      CallingTask         `json:"caller"`
	Call        json.RawMessage     `json:"call,omitempty"` // the operation that a connection plugin is asked for
}

// RenderedTemplate is one file of the template option, already rendered by the controller.
type RenderedTemplate struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// CallingTask identifies the task and host, so that pruning can tell which task owns a set.
type CallingTask struct {
	Host         string            `json:"host"`
	Task         string            `json:"task"`
	Loop         bool              `json:"loop"`
	FixedSetName bool              `json:"fixed_set_name"` // set_name is not a template
	UsedSets     map[string]string `json:"claims"`
}

// Task is the context for one invocation of a plugin: its request, its warnings and secrets, and its access to
// clusters.
type Task struct {
	Request
	Options *option.Set
	// DisplaySettings holds the redactor, and the options that control what diffs show.
	DisplaySettings change.DisplaySettings
	// Notices holds extra information for the report, such as Helm releases and drift.
	Notices journal.Notices
	// Preview records how the task was previewed if check mode alone would have skipped it, such as in the shadow.
	Preview journal.Preview
	// FailureSuffix is text to append to the msg and stderr of a failure. It must already be masked.
	FailureSuffix string

	plugin       Plugin
	ctx          context.Context
	call         *run.PluginCall
	missing      journal.MissingInputKind
	rejected     bool
	failures     []string // the error messages, for the report
	partlyFailed bool     // some object has failed, even if the task carries on

	mu       sync.Mutex
	warnings []string
}

// Warn adds an Ansible warning, unless the task already has it. It is safe for concurrent use.
func (t *Task) Warn(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.warnings, message) {
		t.warnings = append(t.warnings, message)
	}
}

// Warnf is like Warn, with a format string.
func (t *Task) Warnf(format string, args ...any) { t.Warn(fmt.Sprintf(format, args...)) }

// Secrets returns the set of secret values that are masked in the task's output.
func (t *Task) Secrets() *secret.Set { return &t.DisplaySettings.Redactor.Secrets }

// MaskInResult masks credentials everywhere in the result, as Ansible does for a no_log option.
func (t *Task) MaskInResult(credentials ...string) {
	t.DisplaySettings.Redactor.AddNoLogCredentials(credentials...)
}

// Connect resolves credentials and returns the task's Store for that cluster, without contacting it.
func (t *Task) Connect(options credentials.Options) (*store.Store, error) {
	config, err := t.resolve(options)
	if err != nil {
		return nil, err
	}
	return t.OpenStore(config)
}

func (t *Task) resolve(options credentials.Options) (*credentials.Config, error) {
	options.Files = t.Files
	options.Shadow = t.Run.Shadow
	return options.Resolve()
}

// OpenStore returns the task's Store for a cluster. The run decides whether it previews or writes.
func (t *Task) OpenStore(config *credentials.Config) (*store.Store, error) {
	return t.OpenStoreWithWarnFunc(config, t.Warn)
}

// OpenStoreWithWarnFunc is like OpenStore, but sends the warnings of the server and the preview to warn.
func (t *Task) OpenStoreWithWarnFunc(config *credentials.Config, warn func(string)) (*store.Store, error) {
	return t.call.OpenStore(t.ctx, config, warn)
}

// NeedsMoreRunFiles reports whether the task needs a shared state that the controller did not send. The controller then
// repeats the request with that state.
func (t *Task) NeedsMoreRunFiles() bool { return t.call.NeedsMoreRunFiles() }

// SeesPreviewedWrites reports whether the task sees previewed writes. Waiting or retrying would then not change what it
// sees.
func (t *Task) SeesPreviewedWrites() bool { return t.call.SeesPreviewedWrites() }

// PreviewState returns the state that the tasks of a preview share on this host, or nil outside a preview.
func (t *Task) PreviewState() (*runfolder.SharedValues, error) { return t.call.PreviewState(t.ctx) }

// ForceCheckModeInPlan puts the task in check mode if the run is making a plan, even with check_mode: false. It is called
// automatically for plugins that have an Access. Any other plugin that can change a cluster must call it.
func (t *Task) ForceCheckModeInPlan() {
	t.Check = t.Check || t.Run.Planning
	t.call.Check = t.Check
}

// DeclareReadsOrWrites declares whether the task reads or writes objects, for a plugin in which that depends on the
// arguments.
func (t *Task) DeclareReadsOrWrites(access run.PluginAccessMode) {
	t.call.Access = access
	t.ForceCheckModeInPlan()
}

// MarkWritesUnknown records in the journal that some of the task's writes are unknown. It does not change the task's
// result.
func (t *Task) MarkWritesUnknown() { t.partlyFailed = true }

// MarkFailureMayBeMissingObject records that the task may have failed because an object does not exist yet.
func (t *Task) MarkFailureMayBeMissingObject() { t.missing = journal.MissingObject }

// noteFailure records in the journal why the task failed, and whether the server rejected it or something was missing
// that a later stage may create.
func (t *Task) noteFailure(err error) {
	if err != nil {
		t.addFailure(err)
	}
	_, timedOut := errors.AsType[*wait.Error](err)
	switch {
	case timedOut || apierrors.IsNotFound(err) || cluster.IsNotServed(err):
		t.missing = journal.MissingObject
	case errors.Is(err, fs.ErrNotExist):
		t.missing = journal.MissingFile
	case err != nil:
		t.rejected = HTTPErrorIn(err).Code != 0
	}
}

// DiscardPreviewedWrites drops everything that the task has written in the preview so far, in clusters and in files.
func (t *Task) DiscardPreviewedWrites() error {
	t.Preview.Discarded = !t.NeedsMoreRunFiles() // A task that needs a state is run again, so it is not recorded as discarded.
	t.call.DiscardPreviewedWrites()
	return t.Run.Shadow.RevertWrittenFiles()
}

// describe adds the task's display options, failures and warnings to its record in the journal.
func (t *Task) describe(call *journal.PluginCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	call.HiddenFields = t.DisplaySettings.HiddenFields
	call.ShowSecrets = t.DisplaySettings.ShowSecrets
	call.Failed = t.partlyFailed
	call.Failures = t.failures
	call.MissingInput = t.missing
	call.Rejected = t.rejected
	call.Notices = journal.Notices{Releases: t.Notices.Releases, Drift: t.Notices.Drift}
	call.Preview = t.describePreview()
	for _, warning := range t.warnings {
		masked := t.DisplaySettings.Redactor.MaskMessageAndCredentials(t.Run.Shadow.ReplaceWithRealPaths(warning))
		if call.Warnings = append(call.Warnings, masked); slices.Contains(t.Notices.RedundantWarnings, warning) {
			call.RedundantWarnings = append(call.RedundantWarnings, masked)
		}
	}
}
