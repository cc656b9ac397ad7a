package wait

import (
	"time"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Options select how to wait for objects to become ready or to be deleted.
type Options struct {
	Timeout   time.Duration
	Interval  time.Duration
	Condition *ready.Condition
	Field     *ready.JSONPathCondition
	Together  bool // write all objects and then wait; otherwise wait after each object
}

// ShouldWait reports whether a write through the Store is to be followed by a wait. It is false for nil Options, and
// in a preview, where nothing will become ready.
func (o *Options) ShouldWait(s *store.Store) bool { return o != nil && !s.IsPreview() }

// WaiterFor returns the Waiter for an object that a task has just written. change is nil if the object did not change.
func (o *Options) WaiterFor(s *store.Store, change *mutation.Change) Waiter {
	waiter := Waiter{Store: s, Timeout: o.Timeout, Interval: o.Interval}
	if s.IsPreview() { // A read of previewed objects gives the same answer every time.
		waiter.Timeout = 0
	}
	var written int64
	if change != nil && object.DiffersIgnoringStatus(change.Before, change.After, object.Path{"metadata"}) {
		written = change.After.Int("metadata", "generation")
		waiter.AwaitsTerminatingPods = o.Condition == nil && o.Field == nil && ready.ScalesDown(change.Before, change.After)
	}
	if o.Condition != nil {
		waiter.Check = o.Condition.ReadinessCheck(written)
	} else if o.Field != nil {
		waiter.Check = o.Field.ReadinessCheck(written)
	}
	return waiter
}
