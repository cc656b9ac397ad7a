package journal

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Uncompared is the Outcome of an entry that records no write, but a Secret or a Helm release that a read-only preview
// was not allowed to read. The plan has no write for that object, so a run under the plan may not change it.
const Uncompared WriteOutcome = "uncompared"

// NewUncompared returns the entry for an object that a read-only preview was not allowed to read. Its Reason is the
// warning for the user. If hidesName is set, as under no_log, the warning gives only the object's kind.
func NewUncompared(ref object.Ref, hidesName bool) Entry {
	subject := ref.String()
	if hidesName {
		subject = "a " + ref.Kind
	}
	warning := subject + " could not be compared, because this user may not read Secrets"
	return Entry{Ref: ref, Result: Result{Outcome: Uncompared, Reason: warning}}
}

// UncomparedObjects returns the objects that a read-only preview was not allowed to read, sorted and without duplicates.
func UncomparedObjects(entries []Entry) (refs []object.Ref) {
	for _, e := range entries {
		if e.Outcome == Uncompared {
			refs = append(refs, e.Ref)
		}
	}
	return object.SortedRefs(refs)
}
