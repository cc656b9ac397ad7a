package mutation

import "github.com/hawser-k8s/hawser/internal/model/object"

// SendResult is the result of sending one Mutation to the API server, or of previewing it.
type SendResult struct {
	// Response is the object after the write. For a deletion it is the server's response, which may be a Status.
	Response object.Object
	// PredictionReason is set if the result was computed locally. It gives the reason why a server-side dry run was not
	// possible.
	PredictionReason string
	// Recovered is true if the server's reply was lost and Response was read back afterwards, so it may include other
	// clients' writes.
	Recovered bool
}

// Change is the net effect of one or more writes on an object. It contains unmasked secrets, so it must pass through
// the redactor before it is shown.
type Change struct {
	object.Ref
	Action           Action
	Before, After    object.Object // nil if the object does not exist at that time
	Notes            []string
	PredictionReason string
	Cascade          *CascadedDeletions
	IsStatusWrite    bool   // the write was to the status subresource, so the diff includes the status
	HookEvents       string // for a Helm hook, its events, such as "pre-upgrade"
	// PreviousHook is this Helm hook's manifest in the previous revision of the release, even if that object no longer
	// exists.
	PreviousHook object.Object
	// OrphansDependants is true if the object is deleted with the Orphan propagation policy, so its dependants, such as
	// pods, keep running.
	OrphansDependants bool
}

// ChangeBetween returns the Change from one state of an object to another: a creation if before is nil, a deletion if after
// is nil, and otherwise an update. It does not check that the states differ; see [object.DiffersIgnoringStatus].
func ChangeBetween(before, after object.Object) Change {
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
