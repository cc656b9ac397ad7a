package mutation

import "github.com/hawser-k8s/hawser/internal/model/object"

// Outcome is a Store's answer to one Mutation.
type Outcome struct {
	Answer    object.Object // the object afterwards; for a deletion, whatever the server said
	Predicted string        // why the server could not judge it, or ""
	Recovered bool          // the answer was lost, so Answer was read back and may hold others' writes
}

// Change is what one or more Mutations did to an object. It holds secrets, so only the redactor
// turns it into something to show.
type Change struct {
	object.Ref
	Action        Action
	Before, After object.Object // nil where there is no object
	Notes         []string
	Predicted     string
	Cascade       *Cascade
	OfStatus      bool   // the status is what was written, so it is shown
	Hook          string // the events on which Helm runs it, if it is a hook
	// EarlierHook is the hook as the previous revision wrote it, even if that run has since been deleted.
	EarlierHook object.Object
	// Orphans says that the deletion of a recreation leaves the object's dependants, such as its pods.
	Orphans bool
}

// Between describes the step from before to after, either of which may be nil. The caller has
// decided that there is one; see [object.Differs].
func Between(before, after object.Object) Change {
	c := Change{Ref: after.Ref(), Action: Update, Before: before, After: after}
	switch {
	case before == nil:
		c.Action = Create
	case after == nil:
		c.Action = Delete
		c.Ref = before.Ref()
	}
	return c
}
