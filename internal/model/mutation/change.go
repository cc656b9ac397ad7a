package mutation

import "github.com/hawser-k8s/hawser/internal/model/object"

// Outcome is a Store's answer to one Mutation.
type Outcome struct {
	Answer    object.Object // the object afterwards; for a deletion, whatever the server said
	Predicted string        // why the server could not judge it, or ""
	Recovered bool          // the answer was lost, so Answer was read back and may hold others' writes
	Takes     *Takes        // of a deletion, if the Store surveys them
}

// Change is what one or more Mutations did to an object. It holds secrets, so only the redactor
// turns it into something to show.
type Change struct {
	object.Ref
	Action        Action
	Before, After object.Object // nil where there is no object
	Notes         []string
	Predicted     string
	Takes         *Takes
	Cascade       *Cascade
	OfStatus      bool   // the status is what was written, so it is shown
	Hook          string // the events on which Helm runs it, if it is a hook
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

// Made describes what one write did, given the Store's answer to it. It is nil if the write failed.
func Made(m Mutation, outcome Outcome, err error) *Change {
	if err != nil && !InDoubt(err) {
		return nil
	}
	after := outcome.Answer
	if m.Removes() {
		after = nil
	} else if m.Target != nil && (err != nil || outcome.Recovered) {
		after = m.Target
	} else if after == nil {
		after = m.Live
	}
	change := Between(m.Live, after)
	change.Ref = m.Ref
	change.Predicted = outcome.Predicted
	change.Takes = outcome.Takes
	if err != nil {
		change.Notes = []string{DoubtNote}
	}
	return &change
}
