package drift

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// describe names the fields that putting an object back would change.
func describe(undoing mutation.Change) mutation.Drift {
	drift := mutation.Drift{Ref: undoing.Ref, Deleted: undoing.Before == nil, Fields: []mutation.DriftedField{}}
	if drift.Deleted {
		return drift
	}
	for _, path := range object.Differences(undoing.Before.Normalised(), undoing.After.Normalised()) {
		drift.Fields = append(drift.Fields, mutation.DriftedField{
			Path: path.String(),
			By:   ownership.LastEditor(undoing.Before, path, object.HelmManager),
		})
	}
	return drift
}

// Sentence says how a release has drifted, and what to do. The release is its subject, and is left to the caller.
func Sentence(drifts []mutation.Drift) string {
	var all []string
	advice := "; set drift: correct to put that back"
	for _, drift := range drifts {
		all = append(all, drift.String())
		if slices.ContainsFunc(drift.Fields, func(field mutation.DriftedField) bool { return field.By == cluster.FieldManager }) {
			advice = "; Hawser made an edit, so if a later task does that on purpose, name the field in drift_ignore; " +
				"otherwise set drift: correct to put that back"
		}
	}
	return " has drifted: " + strings.Join(all, ", ") + advice
}
