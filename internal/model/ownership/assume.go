package ownership

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Assume gives the outcome of a write that the server did not answer as such the managers that it would
// have: those from before, if there was an object, and the applier, unless that is "".
func Assume(outcome, before object.Object, applier string) {
	entries := slices.Clone(before.List("metadata", "managedFields"))
	if before == nil {
		entries = outcome.List("metadata", "managedFields")
	}
	outcome.Set(entries, "metadata", "managedFields")
	if applier != "" && !AppliedBy(outcome, applier) {
		if before == nil { // What stood in for the apply was a creation.
			entries = nil
		}
		// Which fields it owns is not known, but a client such as Helm 4 cannot read an entry that has no list of them.
		applied := map[string]any{
			"manager": applier, "operation": "Apply", "apiVersion": outcome.APIVersion(),
			"fieldsType": "FieldsV1", "fieldsV1": map[string]any{},
		}
		outcome.Set(append(entries, applied), "metadata", "managedFields")
	} else if entries == nil {
		outcome.Delete("metadata", "managedFields")
	}
}
