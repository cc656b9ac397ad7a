package report

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// forNoLog reduces a change by a no_log task to what the report may show: the kind, the action and the types of risk. A
// deletion also keeps the object's name and its deleted dependants.
func forNoLog(e change.Entry) change.Entry {
	shown := change.Entry{Ref: e.Ref, Cluster: e.Cluster, Action: e.Action, Predicted: e.Predicted, Notes: []string{}}
	if destroys(e) {
		shown.Cascade = e.Cascade
		shown.Notes = append(shown.Notes, e.Cascade.Notes()...)
	} else {
		shown.Ref = object.Ref{APIVersion: e.APIVersion, Kind: e.Kind, Name: redact.MaskText}
	}
	shown.RestartsPods = e.RestartsPods
	for _, exposure := range e.Exposure {
		if masked := (change.SecurityExposure{Type: exposure.Type}); !slices.Contains(shown.Exposure, masked) {
			shown.Exposure = append(shown.Exposure, masked)
		}
	}
	if updatesSchema(e) {
		shown.Schema = e.Schema.WithDetailsMasked(redact.MaskText)
	}
	return shown
}
