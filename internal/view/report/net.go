package report

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// changedObject has a run's changes to one object.
type changedObject struct {
	steps []mutation.Change
	// impacts are those that the entries of the steps point to.
	impacts []*change.Impact
	view    change.View
	// isApart says that each step must speak for itself, since no_log hides one, or one is only checked.
	isApart bool
}

// changedObjects are by the name of the cluster and the ID of the object.
type changedObjects map[[2]string]*changedObject

// add links an entry to the other changes of its object.
func (all changedObjects) add(e *change.Entry, made mutation.Change, view change.View, call *journal.Call) {
	key := [2]string{e.Cluster, e.ID()}
	if all[key] == nil {
		all[key] = &changedObject{view: change.View{Redactor: view.Redactor}}
	}
	h := all[key]
	e.NetImpact = new(e.Impact)
	h.steps, h.impacts = append(h.steps, made), append(h.impacts, e.NetImpact)
	h.view.Hidden = slices.Concat(h.view.Hidden, view.Hidden)
	h.isApart = h.isApart || call.NoLog || call.AlwaysCheck
}

// sumUp sets each entry's NetImpact.
func (all changedObjects) sumUp() {
	for _, h := range all {
		if h.isApart || h.steps[0].Name == "" {
			continue
		}
		for i, impact := range h.view.NetImpacts(h.steps) {
			*h.impacts[i] = impact
		}
	}
}

// netChanges returns every change as the verdict has it.
func (r Run) netChanges() changeList {
	entries := r.entries()
	for i, e := range entries {
		if e.NetImpact != nil {
			entries[i].Restarts, entries[i].Images, entries[i].Exposure = e.NetImpact.Restarts, e.NetImpact.Images, e.NetImpact.Exposure
		}
	}
	return entries
}
