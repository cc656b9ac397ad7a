package report

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// changedObject collects all the changes that a run makes to one object.
type changedObject struct {
	steps []mutation.Change
	// impacts has, for each of the steps, the NetImpact pointer of its report entry.
	impacts []*change.Impact
	display change.DisplaySettings
	// isUncombinable is true if the changes must not be combined, because one of them is hidden by no_log or has
	// check_mode: true.
	isUncombinable bool
}

// changedObjects maps a cluster name and an object ID to the changes of that object.
type changedObjects map[[2]string]*changedObject

// add records an entry as one of the changes to its object, so that setNetImpacts can set its NetImpact.
func (all changedObjects) add(e *change.Entry, made mutation.Change, display change.DisplaySettings, call *journal.PluginCall) {
	key := [2]string{e.Cluster, e.ID()}
	if all[key] == nil {
		all[key] = &changedObject{display: change.DisplaySettings{Redactor: display.Redactor}}
	}
	h := all[key]
	e.NetImpact = new(e.Impact)
	h.steps, h.impacts = append(h.steps, made), append(h.impacts, e.NetImpact)
	h.display.HiddenFields = slices.Concat(h.display.HiddenFields, display.HiddenFields)
	h.isUncombinable = h.isUncombinable || call.NoLog || call.AlwaysCheck
}

// setNetImpacts combines the changes to each object, and sets the NetImpact of their entries.
func (all changedObjects) setNetImpacts() {
	for _, h := range all {
		if h.isUncombinable || h.steps[0].Name == "" {
			continue
		}
		for i, impact := range h.display.NetImpacts(h.steps) {
			*h.impacts[i] = impact
		}
	}
}

// netChanges returns all changes with their restarts, images and exposure combined over the whole run, for the report's
// summary.
func (r Run) netChanges() changeList {
	entries := r.entries()
	for i, e := range entries {
		if e.NetImpact != nil {
			entries[i].RestartsPods = e.NetImpact.RestartsPods
			entries[i].Images = e.NetImpact.Images
			entries[i].Exposure = e.NetImpact.Exposure
		}
	}
	return entries
}
