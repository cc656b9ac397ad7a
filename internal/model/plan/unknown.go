package plan

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// UnknownTracker adds to each write of a task what a single preview can tell is unknown of it. It is safe for concurrent use.
type UnknownTracker struct {
	Set *unknown.Set

	ignored []object.Path
}

// TrackUnknown goes on from what earlier tasks have left in a state. ignored is the task's plan_ignore_fields.
func TrackUnknown(shared State, ignored []object.Path) *UnknownTracker {
	return &UnknownTracker{Set: unknown.NewSharedSet(shared), ignored: ignored}
}

// Annotate sets the Unknown of a completed entry. The nil UnknownTracker does nothing.
func (t *UnknownTracker) Annotate(e *journal.Entry) {
	if t != nil && !e.Record && e.Happened() {
		e.Unknown = t.Set.Find(asWrite(*e), t.ignored)
	}
}

// asWrite returns what the package unknown needs of an entry. A controller's pod is planned by its owner, and keeps its name here.
func asWrite(e journal.Entry) unknown.Write {
	w := unknown.Write{Ref: e.Ref, Before: e.Before, Request: e.Request.Object, After: e.After}
	w.IsLive = (e.Before != nil || e.Removes) && (!e.Simulated || e.Stored != nil) || replaceablePod(e) != ""
	changed := speller{}.intentOf(e).changed
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		w.Changed = append(w.Changed, changed[name].path)
	}
	return w
}
