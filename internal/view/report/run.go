// Package report renders what a reviewer reads about a run, as text, Markdown, JSON or HTML. A report opens with a
// summary of the risks, which the code calls the verdict, and then shows the diffs.
package report

import (
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Run is the content of a report: the changes of a playbook or a hawser command, and what failed or could not be
// previewed.
type Run struct {
	Header    Header       `json:"where"`
	Ended     bool         `json:"ended"`
	HostStops []Step       `json:"stops"` // the task at which each failed or unreachable host stopped
	Tasks     []TaskReport `json:"tasks"`

	// Failures are the tasks that failed without stopping their host, as under ignore_errors or rescue.
	Failures []Step `json:"failures"`
	// Rights are the changes of RBAC permissions. The JSON report puts them under "verdict".
	Rights []RightsChange `json:"rights,omitempty"`

	Skipped      []Step `json:"skipped"`   // tasks that check mode skipped
	Unguarded    []Step `json:"unguarded"` // tasks that change something which Hawser cannot check against a plan
	AssumedWaits []Step `json:"assumed"`   // tasks whose until loop the preview assumed would succeed
	// MayRun are the tasks that did not run in the preview but may run in the real run, such as handlers, and whose
	// changes Hawser cannot check against a plan.
	MayRun []Step `json:"mayRun"`
	// Incomplete are the tasks that were not previewed and could affect the result.
	Incomplete []Step `json:"incomplete"`
	// Uncompared are the Secrets and Helm releases that a read-only preview was not allowed to read.
	Uncompared []object.Ref `json:"uncompared,omitempty"`
	// FileTasks are the tasks that change files other than temporary ones. They are also listed in Unguarded.
	FileTasks []Step `json:"files"`
	// Unknown are the objects with fields that the preview cannot predict, such as generated passwords.
	Unknown []UnpredictableObject `json:"unknown"`

	// AssumedObjects are the objects that the preview simulated for tasks to read, such as the pods of a new
	// Deployment. They are not changes.
	AssumedObjects []object.Ref `json:"assumedObjects"`

	// StageEnd is set if the playbook is applied in stages. It is the first task that this report does not cover, with
	// the reason.
	StageEnd *Step `json:"stageEnd,omitempty"`
	// Undo is set if the run is an undo. The JSON report puts it under "verdict".
	Undo *UndoVerdict `json:"-"`
	// Warnings concern the run as a whole. The report shows them together with the tasks' warnings.
	Warnings []string `json:"-"`

	isOneTask bool
	isCommand bool
	isReal    bool // the playbook ran without --check
}

// FromChanges builds the report of a hawser command, such as "hawser diff", from its already rendered changes.
func FromChanges(changes []change.Entry, notices journal.Notices) Run {
	return Run{Ended: true, isCommand: true, Tasks: []TaskReport{{Check: true, Changes: changes, Notices: notices}}}
}

// FromJournalEntries builds the report of a hawser command, such as "hawser diff", from the writes of its preview.
func FromJournalEntries(display change.DisplaySettings, entries []journal.Entry, notices journal.Notices, servers []journal.Server,
	at time.Time) Run {
	changes := journal.NetChanges(entries)
	notices.RedundantWarnings = slices.Concat(notices.RedundantWarnings, uncomparedWarnings(entries))
	run := FromChanges(change.RenderEntries(display.MaskAndDiffAll(changes)), notices)
	run.Uncompared = journal.UncomparedObjects(entries)
	run.Rights = rightsOfCommand(entries, changes, display)
	var reached clusters
	reached.add("", servers...)
	run.Header = Header{Clusters: reached.shown(display.Redactor), Time: at.UTC().Truncate(time.Second)}
	return run
}

// TaskReport is the part of a report that covers one task on one host.
type TaskReport struct {
	Play    string         `json:"play"`
	Task    string         `json:"task"`
	Host    string         `json:"host"`
	Check   bool           `json:"check"`  // the task was only previewed
	Failed  bool           `json:"failed"` // the task failed, and Changes are those made before the failure
	Hidden  bool           `json:"hidden"` // the task has no_log, so changes have no diffs and only deletions have names
	Changes []change.Entry `json:"changes"`
	journal.Notices
}

// Step names one task on one host in a report's lists, such as the list of skipped tasks.
type Step struct {
	Task   string `json:"task"`
	Host   string `json:"host"`
	Action string `json:"action"`
	// Location is the task's file and line. It is set only if another task has the same name.
	Location string `json:"place,omitempty"`
	Reason   string `json:"reason,omitempty"` // why the task is in its list
	// Message is the task's error message, with secrets masked and on one line.
	Message string `json:"message,omitempty"`
}

// ChangesNothing reports whether the run certainly changes nothing: there are no changes to objects or files, and
// nothing was left out of the preview.
func (r Run) ChangesNothing() bool {
	return !r.HasChanges() && len(r.Incomplete)+len(r.FileTasks)+len(r.Uncompared) == 0 && r.StageEnd == nil
}

// AsSingleTask returns the report marked as covering a single task, so that it does not claim that the playbook reached
// its end.
func (r Run) AsSingleTask() Run {
	r.isOneTask = true
	return r
}

// HasChanges reports whether the run changes any Kubernetes object.
func (r Run) HasChanges() bool { return slices.ContainsFunc(r.Tasks, TaskReport.hasChanges) }

func (s TaskReport) hasChanges() bool { return len(s.Changes) > 0 }

func (s TaskReport) title() string { return strings.TrimSuffix(s.Task+" on "+s.Host, " on ") }

// tasksWithChangesOrFailures returns the tasks that changed something or failed, omitting those that only have warnings
// or other notices.
func (r Run) tasksWithChangesOrFailures() []TaskReport {
	return slices.DeleteFunc(slices.Clone(r.Tasks), func(s TaskReport) bool { return !s.hasChanges() && !s.Failed })
}

// entries returns the changes of all tasks. Lines of the summary refer to a change by its index in this list.
func (r Run) entries() (entries []change.Entry) {
	for _, section := range r.Tasks {
		entries = append(entries, section.Changes...)
	}
	return entries
}

// OutputFormats are the names of the report's output formats.
var OutputFormats = []string{"text", "markdown", "json", "html"}
