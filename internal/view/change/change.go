// Package change shows what writes do. Every output is a view of a list of Changes, for manifests
// and Helm releases alike, and [View.Show] is the one way to get one.
package change

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schemadiff"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// Change is safe to show: Before and After are normalised and masked.
type Change struct {
	object.Ref
	Action        mutation.Action
	Before, After object.Object // nil where there is no object
	Notes         []string
	Predicted     string // why the server could not judge it, or ""
	Impact
}

// View is what the user wants to see of objects.
type View struct {
	Redactor    *redact.Redactor
	Hidden      []object.Path
	ShowSecrets bool
}

// Show makes a change safe to show.
func (v View) Show(made mutation.Change) Change { return v.ShowAll([]mutation.Change{made})[0] }

func (v View) show(made mutation.Change) Change {
	c := Change{Ref: made.Ref, Action: made.Action, Before: made.Before.Normalised(), After: made.After.Normalised()}
	if made.OfStatus {
		c.Before["status"] = object.CopyValue(made.Before["status"])
		c.After["status"] = object.CopyValue(made.After["status"])
	}
	c.Cascade = lossesOf(made.Cascade)
	c.Hook = made.Hook
	for _, note := range made.Notes {
		c.Notes = append(c.Notes, v.Redactor.Text(note))
	}
	var whyNoRestart string
	if c.Restarts, whyNoRestart = restarts(made); whyNoRestart != "" {
		c.Notes = append(c.Notes, whyNoRestart)
	}
	if made.Predicted != "" {
		c.Predicted = v.Redactor.Message(made.Predicted)
	}
	conceal := func(note string, hide func()) {
		visible := !object.Equal(c.Before, c.After)
		hide()
		if visible && object.Equal(c.Before, c.After) {
			c.Notes = append(c.Notes, note)
		}
	}
	if len(v.Hidden) > 0 {
		conceal("only hidden fields change", func() {
			v.hide(c.Before)
			v.hide(c.After)
		})
	}
	for _, note := range changesInSecretFiles(c.Before, c.After) {
		c.Notes = append(c.Notes, v.Redactor.Text(note))
	}
	if !v.ShowSecrets {
		conceal("only a masked value changes", func() { v.Redactor.States(c.Before, c.After) })
	}
	c.Images = c.changedImages()
	c.Exposure = v.newExposure(made, c.After)
	if c.GroupKind() == object.CRD {
		c.Schema = v.schemaOf(made, c)
	}
	return c
}

// schemaOf says that a CRD loses a field also if hidden_fields hides which.
func (v View) schemaOf(made mutation.Change, shown Change) *schemadiff.Diff {
	if made.After != nil && slices.ContainsFunc(v.Hidden, func(path object.Path) bool { return path[0] == "spec" }) {
		return schemadiff.Compare(made.Before.Normalised(), made.After.Normalised()).Masked(redact.Masked)
	}
	return schemadiff.Compare(shown.Before, shown.After)
}

// ShowAll first learns the Secrets of all the changes, since any object may hold a copy of their values.
func (v View) ShowAll(made []mutation.Change) []Change {
	for _, c := range made {
		v.Redactor.Secrets.Learn(c.Before, c.After)
		v.Redactor.Secrets.LearnByForm(c.Before, c.After)
	}
	changes := make([]Change, len(made))
	for i, c := range made {
		changes[i] = v.show(c)
	}
	return changes
}

// Remarks returns the lines that a view shows beside the diff.
func (c Change) Remarks() []string {
	remarks := slices.Concat(c.Notes, c.Cascade.Remarks())
	if c.Predicted != "" {
		remarks = append(remarks, "predicted: "+c.Predicted)
	}
	return remarks
}
