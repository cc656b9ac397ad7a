package journal

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Uncompared is the outcome of an entry that is no write. It stands for a Secret or a Helm release that a read-only
// preview could not read. No plan has it, so a run under that plan may not change the object.
const Uncompared Outcome = "uncompared"

// NotCompared is in every warning about such an object.
const NotCompared = " could not be compared, because this user may not read Secrets"

// UncomparedIn returns the objects that a preview could not compare, each once and in a fixed order.
func UncomparedIn(entries []Entry) (refs []object.Ref) {
	for _, e := range entries {
		if e.Outcome == Uncompared {
			refs = append(refs, e.Ref)
		}
	}
	return object.SortedRefs(refs)
}
