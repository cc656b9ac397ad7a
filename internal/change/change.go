// Package change is the record of what a write does to one object. Every output is a view of a list
// of Changes, for manifests and Helm releases alike, and normalising and masking happen once, here.
package change

import "github.com/hawser-k8s/hawser/internal/object"

// Action is what happens to an object.
type Action string

// The actions. Their text is part of the JSON output.
const (
	None     Action = ""
	Create   Action = "create"
	Update   Action = "update"
	Recreate Action = "recreate"
	Delete   Action = "delete"
)

// Change is safe to show: Before and After are normalised and masked.
type Change struct {
	object.Ref
	Action    Action        `json:"action"`
	Before    object.Object `json:"before"` // nil for a creation
	After     object.Object `json:"after"`  // nil for a deletion
	Notes     []string      `json:"notes,omitempty"`
	Predicted bool          `json:"predicted,omitempty"` // the server could not dry-run it
}

// View is what the user wants to see of objects.
type View struct {
	Hidden      []object.Path
	ShowSecrets bool
	// MaskObjects makes Hide mask a Secret too, for output that is printed unasked.
	MaskObjects bool
}

// Change describes the step from before to after, either of which may be nil. The caller has
// decided that there is one; see [Differs].
func (v View) Change(before, after object.Object) Change {
	c := Change{Action: Update}
	switch {
	case before == nil:
		c.Action, c.Ref = Create, after.Ref()
	case after == nil:
		c.Action, c.Ref = Delete, before.Ref()
	default:
		c.Ref = after.Ref()
	}
	c.Before, c.After = Normalise(before), Normalise(after)
	visible := !object.Equal(c.Before, c.After)
	v.hide(c.Before)
	v.hide(c.After)
	if visible && object.Equal(c.Before, c.After) {
		c.Notes = append(c.Notes, "only hidden fields change")
	}
	if !v.ShowSecrets && c.GroupKind() == object.Secret {
		mask(c.Before, c.After)
	}
	return c
}

// Normalise returns a copy without server bookkeeping, status and the apply record, and with a
// Secret's stringData folded into its data.
func Normalise(o object.Object) object.Object {
	if o == nil {
		return nil
	}
	o = o.Copy()
	o.DropBookkeeping()
	o.DropRecord()
	o.FoldStringData()
	delete(o, "status")
	return o
}

// Differs reports whether two states of an object differ in anything that a diff would show, were
// nothing hidden or masked, apart from the ignored paths.
func Differs(before, after object.Object, ignored ...object.Path) bool {
	before, after = Normalise(before), Normalise(after)
	for _, path := range ignored {
		before.Prune(path...)
		after.Prune(path...)
	}
	return !object.Equal(before, after)
}

// Remarks returns the lines that a view shows beside the diff.
func (c Change) Remarks() []string {
	remarks := c.Notes[:len(c.Notes):len(c.Notes)]
	if c.Action == Recreate {
		remarks = append(remarks, "deleted and created again, because an immutable field changes")
	}
	if c.Predicted {
		remarks = append(remarks, "predicted: the server cannot check it until what it depends on exists")
	}
	return remarks
}
