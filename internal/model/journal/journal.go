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

// Journal is all that the tasks and the callback of one run have recorded.
type Journal struct {
	Steps []*Step // in the order in which they began
	Calls []*Call // in the order in which they began
	Status
	// Damaged says that some records could not be read, as after a full disk.
	Damaged bool
	// StageEnd is the step before which a run with stages has ended, or nil.
	StageEnd *Step
	// StageEndStays says that the step needs a skipped task's result, which the next preview will lack too.
	StageEndStays bool
}

// Status is how far a run came.
type Status struct {
	Playbooks []string  `json:"playbooks"`
	Started   time.Time `json:"started"`

	Check bool `json:"check"` // the run is --check
	Ended bool `json:"ended"` // Ansible came to the end of the playbook, though hosts may have failed
	// Stopped are the hosts that failed or were unreachable.
	Stopped []string `json:"stopped"`
	// Unsupported says why this ansible-core cannot be followed task by task, so that a preview cannot be complete.
	Unsupported string `json:"unsupported"`
	// Warnings are about the run as a whole. Passwords are what the password lookup has given. Each record adds to these sets.
	Warnings  map[string]bool `json:"warnings"`
	Passwords map[string]bool `json:"passwords"`
	// NoLogValues are the texts that the no_log tasks of other modules were given or have returned. A failure may quote them.
	NoLogValues map[string]bool `json:"noLogValues"`
	// UnderPlanAlone says that a run with stages has nobody to approve a task beyond its plan.
	UnderPlanAlone bool `json:"underPlanAlone"`
	Drawn
}

// Task names a task on a host.
type Task struct {
	// ID is the same in every run of the task as it is written. For a task that no guard sees, it covers the whole definition.
	ID     string `json:"id,omitempty"`
	Name   string `json:"name"`
	Host   string `json:"host,omitempty"`
	Action string `json:"action,omitempty"`
	Place  string `json:"place,omitempty"` // its file's name and its line
}

// Call is one run of a Hawser module or lookup: a task, one item of its loop, or one attempt.
type Call struct {
	Label string `json:"-"`
	Step  string `json:"step,omitempty"` // the Key of its Step
	Item  int    `json:"item,omitempty"` // how many calls of the step came before
	Task  Task   `json:"task,omitzero"`
	// Servers are those that it has reached, if only to read.
	Servers []Server `json:"servers,omitempty"`

	Check       bool `json:"check,omitempty"`
	AlwaysCheck bool `json:"alwaysCheck,omitempty"` // the task has check_mode: true, so a real run would not write either
	NoLog       bool `json:"noLog,omitempty"`
	// Remote says that the entries arrive only with the result, as from a managed host or an async job.
	Remote  bool `json:"remote,omitempty"`
	Ended   bool `json:"ended,omitempty"`
	Failed  bool `json:"failed,omitempty"`  // also for one object under continue_on_error
	Assumed bool `json:"assumed,omitempty"` // a wait was taken to end, because nothing changes in a preview
	// AssumedObjects are those that its reads found with a name or an address that the preview made up.
	AssumedObjects []object.Ref `json:"assumedObjects,omitempty"`

	// Failures say why it failed. They are masked only with what the call itself has met.
	Failures []string `json:"failures,omitempty"`
	// Rejected says that it failed because the server has refused a request.
	Rejected bool    `json:"rejected,omitempty"`
	Lacks    Missing `json:"lacks,omitempty"`

	// ByChance says that only a second preview has made it, after a change that depends on a random value.
	ByChance bool `json:"byChance,omitempty"`

	Hidden      []object.Path `json:"hidden,omitempty"`
	ShowSecrets bool          `json:"showSecrets,omitempty"`
	Secrets     secret.Export `json:"secrets,omitzero"`
	Notices
	Preview

	Entries []Entry `json:"-"`
	// Forgotten are the entries that a preview has taken back. They are no changes, but they may hold secrets.
	Forgotten []Entry `json:"-"`
}

// Notices are what a task has to tell beside its changes.
type Notices struct {
	Releases []mutation.Release `json:"releases,omitempty"`
	Drift    []mutation.Drift   `json:"drift,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
}

// Record is one line of a stored journal. It sets some fields of a step, of a call, of a call's entry,
// or with none of those of the run's Status. The collection writes records too.
type Record struct {
	Step   string          `json:"step,omitempty"`
	Call   string          `json:"call,omitempty"`
	Entry  *int            `json:"entry,omitempty"`
	Fields json.RawMessage `json:"fields"`
}

// Decode adds up a journal's records.
func Decode(records [][]byte) *Journal {
	j := &Journal{}
	steps, calls := map[string]*Step{}, map[string]*Call{}
	for _, encoded := range records {
		var r Record
		var subject any = &j.Status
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
				calls[r.Call] = &Call{Label: r.Call}
				j.Calls = append(j.Calls, calls[r.Call])
			}
			subject = calls[r.Call].subject(r.Entry)
		}
		j.Damaged = cmp.Or(err, kjson.Unmarshal(r.Fields, subject)) != nil || j.Damaged
	}
	for _, call := range j.Calls {
		if step := steps[call.Step]; step != nil {
			step.add(call)
		}
		if call.Discarded {
			call.Forgotten, call.Entries = call.Entries, nil
		}
	}
	for _, step := range j.Steps {
		step.Guarded = step.Guarded || step.Endpoint && !step.LeftToAnsible
	}
	j.endStage()
	return j
}

func (c *Call) subject(entry *int) any {
	if entry == nil {
		return c
	}
	for len(c.Entries) <= *entry {
		c.Entries = append(c.Entries, Entry{})
	}
	return &c.Entries[*entry]
}

// OfCommand returns the journal of a command that has no tasks.
func OfCommand(entries []Entry) *Journal {
	return &Journal{Calls: []*Call{{Ended: true, Entries: entries}}, Status: Status{Ended: true}}
}

// Complete reports whether every host reached the end, and nothing of the record is lost.
func (j *Journal) Complete() bool { return j.Ended && len(j.Stopped) == 0 && !j.Damaged }

// Refusals returns each task that the guard refused, or refused a write of.
func (j *Journal) Refusals() (tasks []Task) {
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

// UnguardedStarted names the tasks that can change something, that no guard sees, and that the run has carried out.
func (j *Journal) UnguardedStarted() (names []string) {
	for _, step := range j.Steps {
		if step.Reached && !step.Check && step.CanChange() && !step.IsInclude() {
			names = append(names, step.Name+" on "+step.Host)
		}
	}
	return slices.Compact(names)
}

// Undoing reports whether some task has begun to take back a failed release.
func (j *Journal) Undoing() bool {
	return slices.ContainsFunc(j.Calls, func(call *Call) bool {
		return slices.ContainsFunc(call.Entries, func(e Entry) bool { return e.Undoes })
	})
}
