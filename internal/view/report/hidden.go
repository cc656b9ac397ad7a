package report

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schemadiff"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// hidden is what a report says of a no_log task's change: its kind, its action and what sort of
// risk it is. Of a deletion it also has the name, and what is lost.
func hidden(e change.Entry) change.Entry {
	shown := change.Entry{Ref: e.Ref, Cluster: e.Cluster, Action: e.Action, Predicted: e.Predicted, Notes: []string{}}
	if destroys(e) {
		shown.Cascade = e.Cascade
		shown.Notes = append(shown.Notes, e.Cascade.Remarks()...)
	} else {
		shown.Ref = object.Ref{APIVersion: e.APIVersion, Kind: e.Kind, Name: redact.Masked}
	}
	shown.Restarts = e.Restarts
	for _, exposure := range e.Exposure {
		if masked := (change.Exposure{Type: exposure.Type}); !slices.Contains(shown.Exposure, masked) {
			shown.Exposure = append(shown.Exposure, masked)
		}
	}
	if updatesSchema(e) {
		shown.Schema = hiddenSchema(e.Schema)
	}
	return shown
}

// hiddenSchema keeps which sorts of differences there are.
func hiddenSchema(d *schemadiff.Diff) *schemadiff.Diff {
	versions := func(names []string) []string { return slices.Repeat([]string{redact.Masked}, min(len(names), 1)) }
	fields := func(found []schemadiff.Finding) []schemadiff.Finding {
		return slices.Repeat([]schemadiff.Finding{{Path: redact.Masked}}, min(len(found), 1))
	}
	masked := &schemadiff.Diff{
		RemovedVersions: versions(d.RemovedVersions), UnservedVersions: versions(d.UnservedVersions), AddedVersions: versions(d.AddedVersions),
		Removed: fields(d.Removed), Undeclared: fields(d.Undeclared), Retyped: fields(d.Retyped), Required: fields(d.Required),
		AddedFields: d.AddedFields, Reworded: d.Reworded, Other: fields(d.Other),
	}
	for i := range masked.Retyped {
		masked.Retyped[i].From, masked.Retyped[i].To = redact.Masked, redact.Masked
	}
	return masked
}
