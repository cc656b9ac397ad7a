package reconcile

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/prune"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// DefaultConcurrency is the number of objects that are worked on at once, unless the user sets another.
const DefaultConcurrency = 32

// DesiredState is the wanted state of the objects, as in the k8s module's state option.
type DesiredState string

// The values of State.
const (
	Present DesiredState = "present"
	Patched DesiredState = "patched" // like Present, but a missing object is not created
	Absent  DesiredState = "absent"
)

// Options select how objects are written. They are saved in plans, so their JSON is a stored format.
type Options struct {
	State           DesiredState                `json:"state"`
	Apply           bool                        `json:"apply,omitempty"`
	ServerSide      *converge.ServerSideOptions `json:"serverSide,omitempty"` // only with Apply
	Force           bool                        `json:"force,omitempty"`
	MergeTypes      []string                    `json:"mergeTypes,omitempty"` // "strategic-merge" and "merge", in the order to try
	TakeOwnership   bool                        `json:"takeOwnership,omitempty"`
	Recreate        bool                        `json:"recreate,omitempty"`
	Preflight       bool                        `json:"preflight,omitempty"`
	ContinueOnError bool                        `json:"continueOnError,omitempty"`
	Concurrency     int                         `json:"concurrency,omitempty"`
	FieldValidation string                      `json:"fieldValidation,omitempty"`
	Delete          metav1.DeleteOptions        `json:"delete,omitzero"`
	// Prune records the objects as a named set, and deletes those that an earlier run of the set applied and this run
	// does not.
	Prune *prune.Options `json:"prune,omitempty"`

	Subresource string        `json:"-"`
	Wait        *wait.Options `json:"-"`
	// CRDTimeout is how long to wait for a new CRD to be served. The wait is always at least a minute.
	CRDTimeout time.Duration `json:"-"`
	// Hidden lists the task's hidden_fields. A difference in them counts as a change only if a definition sets them.
	Hidden   []object.Path       `json:"-"`
	Warn     func(string)        `json:"-"`
	Progress func(ProgressEvent) `json:"-"` // called from several goroutines
}

// ProgressEvent reports progress on one object.
type ProgressEvent struct {
	Ref     object.Ref
	Written *mutation.Change // set once the write is done, if it changed anything
	Waiting string           // why the object is not ready yet
	Done    bool             // the wait has succeeded
}

func (o Options) withDefaults() Options {
	o.State = cmp.Or(o.State, Present)
	o.Concurrency = cmp.Or(o.Concurrency, DefaultConcurrency)
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(ProgressEvent) {}
	}
	return o
}

// forDryRun returns the options for an internal dry run, which prints nothing and does not wait.
func (o Options) forDryRun() Options {
	o.Warn = nil
	o.Progress = nil
	o.Wait = nil
	o.Preflight = false
	return o.withDefaults()
}

func (o Options) mode() converge.WriteMode {
	return converge.WriteMode{
		MustExist: o.State == Patched, Apply: o.Apply, ServerSide: o.ServerSide, Force: o.Force, MergeTypes: o.MergeTypes,
		TakeOwnership: o.TakeOwnership, Recreate: o.Recreate, FieldValidation: o.FieldValidation, Hidden: o.Hidden,
		Subresource: o.Subresource,
	}
}

func (o Options) waitsForEach() bool { return o.Wait != nil && !o.Wait.Together }
