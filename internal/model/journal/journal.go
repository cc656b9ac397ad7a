package journal

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// Journal contains everything that the tasks and the Ansible callback plugin recorded during one run.
type Journal struct {
	Steps []*Step       // in the order in which they started
	Calls []*PluginCall // in the order in which they started
	RunStatus
	// Damaged is true if some records could not be parsed, for example because the disk was full.
	Damaged bool
	// StageEnd is set if the playbook is applied in stages. It is the first step that is left for the next stage.
	StageEnd *Step
	// StageEndIsPermanent is true if the StageEnd step needs the result of a task that check mode skips, so every later
	// preview will stop at the same step.
	StageEndIsPermanent bool
}

// RunStatus contains the facts about a run as a whole, such as when it started and whether it finished.
type RunStatus struct {
	Playbooks []string  `json:"playbooks"`
	Started   time.Time `json:"started"`

	Check bool `json:"check"` // the playbook ran in check mode
	Ended bool `json:"ended"` // Ansible reached the end of the playbook, though hosts may have failed
	// StoppedHosts are the hosts that failed or were unreachable.
	StoppedHosts []string `json:"stopped"`
	// UnsupportedReason is set if Hawser cannot track tasks in this version of ansible-core, and gives the reason. The
	// preview is then incomplete.
	UnsupportedReason string `json:"unsupported"`
	// Warnings is the set of warnings about the whole run, and Passwords is the set of values that Ansible's password
	// lookup returned. They are maps so that decoding each journal record adds to them.
	Warnings  map[string]bool `json:"warnings"`
	Passwords map[string]bool `json:"passwords"`
	// NoLogValues is the set of strings in the arguments and results of no_log tasks that use other collections'
	// modules. They are masked if a failure message quotes them.
	NoLogValues map[string]bool `json:"noLogValues"`
	// IsUnattended is true if a staged run has no user at the terminal to approve the tasks that its plan does not
	// cover.
	IsUnattended bool `json:"underPlanAlone"`
	Nondeterminism
}

// Task identifies an Ansible task on one host.
type Task struct {
	// ID is the same in every run, as long as the task is not edited. For a task whose writes Hawser cannot check
	// against a plan, the ID covers the task's whole definition.
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Host     string `json:"host,omitempty"`
	Action   string `json:"action,omitempty"`
	Location string `json:"place,omitempty"` // the task's file name and line number
}

// PluginCall is one invocation of a Hawser module or lookup plugin. A task makes one call for each loop item and each
// retry.
type PluginCall struct {
	Label string `json:"-"`
	Step  string `json:"step,omitempty"` // the Key of the Step that made the call
	Item  int    `json:"item,omitempty"` // the call's index among the calls of its step
	Task  Task   `json:"task,omitzero"`
	// Servers are the API servers that the call connected to, even if it only read from them.
	Servers []Server `json:"servers,omitempty"`

	Check       bool `json:"check,omitempty"`
	AlwaysCheck bool `json:"alwaysCheck,omitempty"` // the task has check_mode: true, so a real run does not write either
	NoLog       bool `json:"noLog,omitempty"`
	// Remote is true if the call ran on a managed host or as an async job, so its entries reach the journal only when
	// it returns.
	Remote      bool `json:"remote,omitempty"`
	Ended       bool `json:"ended,omitempty"`
	Failed      bool `json:"failed,omitempty"`  // also true if a single object failed under continue_on_error
	AssumedWait bool `json:"assumed,omitempty"` // a preview skipped a wait and assumed that it would succeed
	// AssumedObjects are the objects that the call read and whose name or address the preview invented, such as the
	// pods of a Deployment that does not exist yet.
	AssumedObjects []object.Ref `json:"assumedObjects,omitempty"`

	// Failures are the call's error messages. Only the secrets known to this call are masked, not those that other
	// tasks have seen.
	Failures []string `json:"failures,omitempty"`
	// HistoryError says why the call could not take the lock of the run's history, or record a write in it.
	HistoryError string `json:"historyError,omitempty"`
	// Rejected is true if the call failed because the API server rejected a request.
	Rejected     bool             `json:"rejected,omitempty"`
	MissingInput MissingInputKind `json:"lacks,omitempty"`

	// OnlyInSecondPreview is true if only the second preview made this call, following a change that depends on a
	// random value.
	OnlyInSecondPreview bool `json:"byChance,omitempty"`

	HiddenFields []object.Path        `json:"hidden,omitempty"`
	ShowSecrets  bool                 `json:"showSecrets,omitempty"`
	Secrets      secret.SerialisedSet `json:"secrets,omitzero"`
	Notices
	Preview

	Entries []Entry `json:"-"`
	// DiscardedEntries are the writes that the preview discarded. They are not reported as changes, but the secrets in them
	// must still be masked.
	DiscardedEntries []Entry `json:"-"`
}

// Notices are what a task adds to the report besides its changes: Helm releases, drift and warnings.
type Notices struct {
	Releases []mutation.ReleaseChange `json:"releases,omitempty"`
	Drift    []mutation.Drift         `json:"drift,omitempty"`
	Warnings []string                 `json:"warnings,omitempty"`
	// RedundantWarnings are those of the Warnings that only repeat what the report lists under a heading of its own, such
	// as Drift. The report's summary omits them.
	RedundantWarnings []string `json:"redundantWarnings,omitempty"`
}

// Record is one line of the journal file. It sets some fields of a step, a call, or one entry of a call. If it names
// none of those, it sets fields of the Status. The collection's Python code writes these records too.
type Record struct {
	Step   string          `json:"step,omitempty"`
	Call   string          `json:"call,omitempty"`
	Entry  *int            `json:"entry,omitempty"`
	Fields json.RawMessage `json:"fields"`
}

// Decode builds a Journal from the JSON records of a journal file. Later records update the fields that earlier ones
// set.
func Decode(records [][]byte) *Journal {
	j := &Journal{}
	steps, calls := map[string]*Step{}, map[string]*PluginCall{}
	for _, encoded := range records {
		var r Record
		var subject any = &j.RunStatus
		err := json.Unmarshal(encoded, &r)
		switch {
		case r.Step != "":
			if steps[r.Step] == nil {
				steps[r.Step] = &Step{Key: r.Step}
				j.Steps = append(j.Steps, steps[r.Step])
			}
			subject = steps[r.Step]
		case r.Call != "":
			if calls[r.Call] == nil {
				calls[r.Call] = &PluginCall{Label: r.Call}
				j.Calls = append(j.Calls, calls[r.Call])
			}
			subject = calls[r.Call].recordTarget(r.Entry)
		}
		j.Damaged = cmp.Or(err, kjson.Unmarshal(r.Fields, subject)) != nil || j.Damaged
	}
	for _, call := range j.Calls {
		if step := steps[call.Step]; step != nil {
			step.add(call)
		}
		if call.Discarded {
			call.DiscardedEntries, call.Entries = call.Entries, nil
		}
	}
	for _, step := range j.Steps {
		step.Guarded = step.Guarded || step.UsedEndpoint && !step.BypassedEndpoint
	}
	j.endStage()
	return j
}

func (c *PluginCall) recordTarget(entry *int) any {
	if entry == nil {
		return c
	}
	for len(c.Entries) <= *entry {
		c.Entries = append(c.Entries, Entry{})
	}
	return &c.Entries[*entry]
}

// FromEntries returns a Journal for a hawser command that writes manifests directly, without Ansible tasks.
func FromEntries(entries []Entry) *Journal {
	return &Journal{Calls: []*PluginCall{{Ended: true, Entries: entries}}, RunStatus: RunStatus{Ended: true}}
}

// IsComplete reports whether every host reached the end of the playbook, and every journal record could be read.
func (j *Journal) IsComplete() bool { return j.Ended && len(j.StoppedHosts) == 0 && !j.Damaged }

// RefusedTasks returns the tasks that were blocked, or had a write blocked, because the approved plan did not allow it.
func (j *Journal) RefusedTasks() (tasks []Task) {
	for _, step := range j.Steps {
		if step.Refused {
			tasks = append(tasks, step.Task)
		}
	}
	for _, call := range j.Calls {
		if slices.ContainsFunc(call.Entries, func(e Entry) bool { return e.Outcome == Refused }) {
			tasks = append(tasks, call.Task)
		}
	}
	return slices.Compact(tasks)
}

// UnguardedTasksRun returns "TASK on HOST" for each task that really ran and may have changed something which Hawser
// cannot check against the plan, such as a shell command.
func (j *Journal) UnguardedTasksRun() (names []string) {
	for _, step := range j.Steps {
		if step.ModuleWasCalled && !step.Check && step.MayMakeUnguardedChange() && !step.IsInclude() {
			names = append(names, step.Name+" on "+step.Host)
		}
	}
	return slices.Compact(names)
}

// HasRealWrites reports whether a call outside check mode has, or may have, written to a cluster.
func (j *Journal) HasRealWrites() bool {
	return slices.ContainsFunc(j.Calls, func(call *PluginCall) bool {
		return !call.Check && slices.ContainsFunc(call.Entries, Entry.MayHaveHappened)
	})
}

// UnrecordedTasks returns "TASK on HOST" for each task of a real run that has, or may have, changed something without a journal
// entry. listed has the IDs of the tasks that the plan's report lists as not guarded, since only a preview finds that a command
// with changed_when: false writes, or that some items of a loop cannot be guarded. The tasks in harmless are left out.
func (j *Journal) UnrecordedTasks(listed, harmless []string) (names []string) {
	for _, s := range j.Steps {
		mayChange := s.MayMakeUnguardedChange() && !slices.Contains(harmless, s.ID) || slices.Contains(listed, s.ID)
		// Ansible reports nothing of a task that was running when the run was interrupted.
		mayHaveChanged := s.Changed || s.Failed || s.ChangedWhenFalse || s.HasWritingVerb || !j.Ended
		if s.ModuleWasCalled && !s.Check && !s.IsInclude() && mayChange && mayHaveChanged {
			names = append(names, s.Name+" on "+s.Host)
		}
	}
	return slices.Compact(names)
}

// IsRollingBack reports whether any task has started to roll back its writes after a failure, as a failed Helm release
// does.
func (j *Journal) IsRollingBack() bool {
	return slices.ContainsFunc(j.Calls, func(call *PluginCall) bool {
		return slices.ContainsFunc(call.Entries, func(e Entry) bool { return e.IsRollback })
	})
}
