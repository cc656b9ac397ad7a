// Package report writes what a reviewer reads: the verdict on a run, and its changes, as text,
// Markdown, JSON or a page.
package report

import (
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Run is the changes of a playbook or of a command, and how far it came.
type Run struct {
	Where Where     `json:"where"`
	Ended bool      `json:"ended"`
	Stops []Step    `json:"stops"` // where each host that did not reach the end stopped
	Tasks []Section `json:"tasks"`

	// Failures are the tasks that failed without stopping their host, as under ignore_errors or rescue.
	Failures []Step `json:"failures"`
	// Rights is in the verdict of the JSON view.
	Rights []RightsChange `json:"rights,omitempty"`

	Skipped   []Step `json:"skipped"`   // by check mode
	Unguarded []Step `json:"unguarded"` // they change something, and no plan holds them to it
	Assumed   []Step `json:"assumed"`   // their until loops were taken to end
	// MayRun are the unguarded tasks that the preview passed over, and that the real run may start.
	MayRun []Step `json:"mayRun"`
	// Incomplete are the tasks that were not previewed and could matter.
	Incomplete []Step `json:"incomplete"`
	// Uncompared are the Secrets and Helm releases that a read-only preview could not read.
	Uncompared []object.Ref `json:"uncompared,omitempty"`
	// Files are the tasks that change files for good. They are among the unguarded ones.
	Files []Step `json:"files"`
	// Unknown are the objects with fields that are known only when applied.
	Unknown []Unknown `json:"unknown"`

	// AssumedObjects are those that reads found because Kubernetes would make them, or give them an address. They are no changes.
	AssumedObjects []object.Ref `json:"assumedObjects"`

	// StageEnd is the task before which a stage ends, and why. The tasks from there on are not in the report.
	StageEnd *Step `json:"stageEnd,omitempty"`
	// Warnings are about the run as a whole. The verdict has them with those of the tasks.
	Warnings []string `json:"-"`

	isOneTask bool
	isCommand bool
	isReal    bool // it is a playbook that ran without --check
}

// OfCommand returns the Run of a command's preview.
func OfCommand(changes []change.Entry, notices journal.Notices) Run {
	return Run{Ended: true, isCommand: true, Tasks: []Section{{Check: true, Changes: changes, Notices: notices}}}
}

// OfJournalEntries returns the report of a command's preview, from its journal's entries.
func OfJournalEntries(view change.View, entries []journal.Entry, notices journal.Notices, servers []journal.Server, at time.Time) Run {
	changes := journal.Changes(entries)
	run := OfCommand(change.Entries(view.ShowAll(changes)), notices)
	run.Uncompared = journal.UncomparedIn(entries)
	run.Rights = rightsOfCommand(entries, changes, view)
	var reached clusters
	reached.add("", servers...)
	run.Where = Where{Clusters: reached.shown(view.Redactor), Time: at.UTC().Truncate(time.Second)}
	return run
}

// Section is what one task did on one host.
type Section struct {
	Play    string         `json:"play"`
	Task    string         `json:"task"`
	Host    string         `json:"host"`
	Check   bool           `json:"check"`  // a preview
	Failed  bool           `json:"failed"` // the changes are those made before the failure
	Hidden  bool           `json:"hidden"` // no_log: its changes have no diffs, and only deletions have names
	Changes []change.Entry `json:"changes"`
	journal.Notices
}

// Step is one task on one host.
type Step struct {
	Task   string `json:"task"`
	Host   string `json:"host"`
	Action string `json:"action"`
	// Place is its file and line, where its name alone does not tell it from another task.
	Place  string `json:"place,omitempty"`
	Reason string `json:"reason,omitempty"` // why it stopped, may run or could matter
	// Message is what it failed with, masked and on one line.
	Message string `json:"message,omitempty"`
}

// ChangesNothing reports whether the run is known to change nothing.
func (r Run) ChangesNothing() bool {
	return !r.HasChanges() && len(r.Incomplete)+len(r.Files)+len(r.Uncompared) == 0 && r.StageEnd == nil
}

// OfOneTask returns the Run of a task that was previewed by itself, which says nothing of the playbook's end.
func (r Run) OfOneTask() Run {
	r.isOneTask = true
	return r
}

// HasChanges reports whether any Hawser task changes anything.
func (r Run) HasChanges() bool { return slices.ContainsFunc(r.Tasks, Section.hasChanges) }

func (s Section) hasChanges() bool { return len(s.Changes) > 0 }

func (s Section) title() string { return s.Task + " on " + s.Host }

// acting leaves out the tasks that only have notices.
func (r Run) acting() []Section {
	return slices.DeleteFunc(slices.Clone(r.Tasks), func(s Section) bool { return !s.hasChanges() && !s.Failed })
}

// entries returns every change. Its index there identifies a change in the verdict.
func (r Run) entries() (entries []change.Entry) {
	for _, section := range r.Tasks {
		entries = append(entries, section.Changes...)
	}
	return entries
}

// Formats are the forms of a report.
var Formats = []string{"text", "markdown", "json", "html"}
