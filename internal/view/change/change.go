// Package change turns the changes of a run into masked diffs and descriptions of their impact, for manifests and Helm
// releases alike. Every output format starts from [View.MaskAndDiff], which is where secrets are masked.
package change

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schemadiff"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// Change is a change to one object in a form that is safe to show: secrets are masked, and server-managed fields are
// removed.
type Change struct {
	object.Ref
	Action           mutation.Action
	Before, After    object.Object // nil if the object does not exist at that time
	Notes            []string
	PredictionReason string // if the result was computed locally, why a dry run was not possible
	Impact
}

// DisplaySettings has the user's settings for showing objects: which fields to hide, and whether to mask secrets.
type DisplaySettings struct {
	Redactor     *redact.Redactor
	HiddenFields []object.Path
	ShowSecrets  bool
}

// MaskAndDiff masks the secrets in a change, removes its hidden fields, and works out its impact, such as pod restarts.
func (v DisplaySettings) MaskAndDiff(made mutation.Change) Change {
	return v.MaskAndDiffAll([]mutation.Change{made})[0]
}

func (v DisplaySettings) show(made mutation.Change) Change {
	c := Change{Ref: made.Ref, Action: made.Action, Before: made.Before.Normalised(), After: made.After.Normalised()}
	if made.IsStatusWrite {
		c.Before["status"] = object.CopyValue(made.Before["status"])
		c.After["status"] = object.CopyValue(made.After["status"])
	}
	c.Cascade = summariseCascade(made.Cascade)
	c.HookEvents = made.HookEvents
	for _, note := range made.Notes {
		c.Notes = append(c.Notes, v.Redactor.MaskDistinctiveSecrets(note))
	}
	var whyNoRestart string
	if c.RestartsPods, whyNoRestart = restarts(made); whyNoRestart != "" {
		c.Notes = append(c.Notes, whyNoRestart)
	}
	if made.PredictionReason != "" {
		c.PredictionReason = v.Redactor.MaskMessage(made.PredictionReason)
	}
	conceal := func(note string, hide func()) {
		visible := !object.Equal(c.Before, c.After)
		hide()
		if visible && object.Equal(c.Before, c.After) {
			c.Notes = append(c.Notes, note)
		}
	}
	if len(v.HiddenFields) > 0 {
		conceal("only hidden fields change", func() {
			v.hide(c.Before)
			v.hide(c.After)
		})
	}
	for _, note := range changesInSecretFiles(c.Before, c.After) {
		c.Notes = append(c.Notes, v.Redactor.MaskDistinctiveSecrets(note))
	}
	if !v.ShowSecrets {
		conceal("only a masked value changes", func() { v.Redactor.MaskBeforeAndAfter(c.Before, c.After) })
	}
	c.Images = c.changedImages()
	c.Exposure = v.newExposure(made, c.After)
	if c.GroupKind() == object.CRD {
		c.Schema = v.schemaOf(made, c)
	}
	return c
}

// schemaOf compares the schemas of a CRD. If hidden_fields hides part of the spec, it still reports that fields are
// removed, but masks their names.
func (v DisplaySettings) schemaOf(made mutation.Change, shown Change) *schemadiff.Diff {
	if made.After != nil && slices.ContainsFunc(v.HiddenFields, func(path object.Path) bool { return path[0] == "spec" }) {
		return schemadiff.Compare(made.Before.Normalised(), made.After.Normalised()).WithDetailsMasked(redact.MaskText)
	}
	return schemadiff.Compare(shown.Before, shown.After)
}

// MaskAndDiffAll is like MaskAndDiff for several changes. It first records the secrets of all of them, because any
// object may contain a copy of another object's secret.
func (v DisplaySettings) MaskAndDiffAll(made []mutation.Change) []Change {
	for _, c := range made {
		v.Redactor.Secrets.AddFromObjects(c.Before, c.After)
		v.Redactor.Secrets.AddCredentialLikeValues(c.Before, c.After)
	}
	changes := make([]Change, len(made))
	for i, c := range made {
		changes[i] = v.show(c)
	}
	return changes
}

// AllNotes returns the lines to show next to the diff: the notes, the dependants that are deleted, and why the result is
// only predicted.
func (c Change) AllNotes() []string {
	remarks := slices.Concat(c.Notes, c.Cascade.Notes())
	if c.PredictionReason != "" {
		remarks = append(remarks, "predicted: "+c.PredictionReason)
	}
	return remarks
}
