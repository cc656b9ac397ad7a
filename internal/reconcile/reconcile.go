// Package reconcile brings objects to the state that their definitions ask for: it plans and writes
// one object, orders and runs many, and prunes. A dry run is the same code with the server's dry run.
package reconcile

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/manifest"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/ready"
)

// DefaultConcurrency is how many objects are worked on at once unless the user says otherwise.
const DefaultConcurrency = 32

// State is what should become of the objects.
type State string

// The states.
const (
	Present State = "present"
	Patched State = "patched" // as Present, but a missing object is not created
	Absent  State = "absent"
)

// Options say how objects are written. They are saved in plans, so their JSON is a stored format.
type Options struct {
	State           State                `json:"state"`
	Apply           bool                 `json:"apply,omitempty"`
	ServerSide      *ServerSide          `json:"serverSide,omitempty"` // only with Apply
	Force           bool                 `json:"force,omitempty"`
	MergeTypes      []string             `json:"mergeTypes,omitempty"` // "strategic-merge" and "merge", in the order to try
	TakeOwnership   bool                 `json:"takeOwnership,omitempty"`
	Recreate        bool                 `json:"recreate,omitempty"`
	Preflight       bool                 `json:"preflight,omitempty"`
	ContinueOnError bool                 `json:"continueOnError,omitempty"`
	Concurrency     int                  `json:"concurrency,omitempty"`
	FieldValidation string               `json:"fieldValidation,omitempty"`
	Delete          metav1.DeleteOptions `json:"delete,omitzero"`
	Prune           *Prune               `json:"prune,omitempty"`

	DryRun bool        `json:"-"`
	Wait   *Wait       `json:"-"`
	View   change.View `json:"-"`
	// Expect, if it is not nil, holds by [object.Ref.ID] the only objects that may be written, each
	// with the Fingerprint that it must still have.
	Expect   map[string]string `json:"-"`
	Warn     func(string)      `json:"-"`
	Progress func(Event)       `json:"-"` // called from several goroutines
}

// ServerSide makes an apply a server-side one.
type ServerSide struct {
	FieldManager   string `json:"fieldManager"`
	ForceConflicts bool   `json:"forceConflicts,omitempty"`
}

// Wait says how to wait for objects to be ready, or gone.
type Wait struct {
	Timeout   time.Duration
	Interval  time.Duration
	Condition *ready.Condition
	Together  bool // write everything, then wait for all; otherwise each object holds back the next
}

// Waiter returns the waiter that these settings describe.
func (w *Wait) Waiter(client *cluster.Client) ready.Waiter {
	waiter := ready.Waiter{Client: client, Timeout: w.Timeout, Interval: w.Interval}
	if w.Condition != nil {
		waiter.Rule = w.Condition.Met
	}
	return waiter
}

// Event is a step in the progress of one object.
type Event struct {
	Ref     object.Ref
	Written *change.Change // set once the write is done, if it changed anything
	Waiting string         // why it is not ready yet
	Done    bool           // the wait has ended well
}

// Target is one object to work on.
type Target struct {
	manifest.Document
	// Found is the live object, where a search chose the target. Only that very object is deleted,
	// never a successor of its name.
	Found object.Object

	generated bool // its name is new, so there is nothing to read
}

// Targets makes a Target of each document.
func Targets(documents []manifest.Document) []Target {
	targets := make([]Target, len(documents))
	for i, document := range documents {
		targets[i].Document = document
	}
	return targets
}

// Found makes a Target of an object that a search returned.
func Found(live object.Object) Target {
	return Target{Document: manifest.Document{Object: live}, Found: live}
}

// Outcome is what became of one target.
type Outcome struct {
	Ref         object.Ref
	Started     bool           // false if an earlier failure stopped the run first
	Method      string         // create, update, apply, replace or delete; "" if nothing applied
	Object      object.Object  // the server's last word on it, nothing hidden; nil if there is none
	Change      *change.Change // nil if nothing changed
	Fingerprint string         // of the object as it was found
	Waited      *time.Duration
	Leftovers   []string
	Warnings    []string // also given to Options.Warn
	Err         *Error
}

// Report is the account of a run. It is true and complete also when the run failed.
type Report struct {
	Outcomes []Outcome // one for each target, in their order
	Pruned   []Outcome
	Set      *SetState // with Options.Prune
}

// Changes returns the changes in the order of the targets, then those of pruning.
func (r Report) Changes() []change.Change {
	changes := []change.Change{}
	for _, outcomes := range [][]Outcome{r.Outcomes, r.Pruned} {
		for _, outcome := range outcomes {
			if outcome.Change != nil {
				changes = append(changes, *outcome.Change)
			}
		}
	}
	return changes
}

// Run reconciles the targets. The error joins those of the objects that failed, unless
// ContinueOnError excuses them; each is an [*Error].
func Run(ctx context.Context, client *cluster.Client, targets []Target, options Options) (Report, error) {
	targets = named(targets, options.State)
	if options.Preflight && !options.DryRun {
		rehearsal := newRun(client, targets, options)
		rehearsal.rehearse()
		if err := rehearsal.execute(ctx); err != nil {
			return Report{}, &PreflightError{err}
		}
	}
	r := newRun(client, targets, options)
	err := r.execute(ctx)
	return r.report(), err
}
