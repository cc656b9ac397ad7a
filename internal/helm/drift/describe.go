package drift

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// describe lists the fields that a repair of the object would change, and who last edited each.
func describe(undoing mutation.Change) mutation.Drift {
	drift := mutation.Drift{Ref: undoing.Ref, Deleted: undoing.Before == nil, Fields: []mutation.DriftedField{}}
	if drift.Deleted {
		return drift
	}
	for _, path := range object.DifferingPaths(undoing.Before.Normalised(), undoing.After.Normalised()) {
		drift.Fields = append(drift.Fields, mutation.DriftedField{
			Path:    path.String(),
			Manager: ownership.LastManagerToWrite(undoing.Before, path, object.HelmFieldManager),
		})
	}
	return drift
}

// DescribeWithAdvice lists how a release has drifted and says what to do. It starts with " has drifted", and the caller
// puts the release's name in front.
func DescribeWithAdvice(drifts []mutation.Drift, syntax advice.OptionSyntax) string {
	hint := "set drift: correct to put that back"
	if syntax == advice.CommandFlags { // The command only previews.
		hint = "pass --drift=correct to see how"
	}
	var all []string
	isByHawser := func(field mutation.DriftedField) bool { return field.Manager == cluster.FieldManager }
	editedByHawser := false
	for _, drift := range drifts {
		all = append(all, drift.String())
		editedByHawser = editedByHawser || slices.ContainsFunc(drift.Fields, isByHawser)
	}
	if editedByHawser {
		hint = fmt.Sprintf("Hawser made an edit, so if a later task does that on purpose, name the field in %s; otherwise %s",
			syntax.OptionName("drift_ignore"), hint)
	}
	return " has drifted: " + strings.Join(all, ", ") + "; " + hint
}
