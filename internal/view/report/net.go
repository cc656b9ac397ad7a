package report

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// history is a run's changes to one object.
type history struct {
	steps []mutation.Change
	// impacts are those that the entries of the steps point to.
	impacts []*change.Impact
	view    change.View
	// isApart says that each step must speak for itself, since no_log hides one, or one is only checked.
	isApart bool
}

// histories are by the name of the cluster and the ID of the object.
type histories map[[2]string]*history

// add links an entry to the history of its object.
func (all histories) add(e *change.Entry, made mutation.Change, view change.View, call *journal.Call) {
	key := [2]string{e.Cluster, e.ID()}
	if all[key] == nil {
		all[key] = &history{view: change.View{Redactor: view.Redactor}}
	}
	h := all[key]
	e.Overall = new(e.Impact)
	h.steps, h.impacts = append(h.steps, made), append(h.impacts, e.Overall)
	h.view.Hidden = slices.Concat(h.view.Hidden, view.Hidden)
	h.isApart = h.isApart || call.NoLog || call.AlwaysCheck
}

// sumUp sets each entry's Overall.
func (all histories) sumUp() {
	for _, h := range all {
		if h.isApart || h.steps[0].Name == "" {
			continue
		}
		for i, impact := range h.view.Overall(h.steps) {
			*h.impacts[i] = impact
		}
	}
}

// overall returns every change as the verdict has it.
func (r Run) overall() changeList {
	entries := r.entries()
	for i, e := range entries {
		if e.Overall != nil {
			entries[i].Restarts, entries[i].Images, entries[i].Exposure = e.Overall.Restarts, e.Overall.Images, e.Overall.Exposure
		}
	}
	return entries
}
