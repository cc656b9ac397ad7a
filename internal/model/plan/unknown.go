package plan

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// UnknownValueTracker marks the fields of each previewed write that will differ in the real run, as far as a single preview
// can detect them. It is safe for concurrent use.
type UnknownValueTracker struct {
	Set *unknown.Set

	ignored []object.Path
}

// NewUnknownValueTracker returns a tracker that starts with the unpredictable values that earlier tasks saved in
// shared. ignored is the task's plan_ignore_fields option.
func NewUnknownValueTracker(shared KeyValueStore, ignored []object.Path) *UnknownValueTracker {
	return &UnknownValueTracker{Set: unknown.NewSharedSet(shared), ignored: ignored}
}

// MarkUnknownFields records in e.Unknown which fields of a completed write are unpredictable. A nil UnknownValueTracker
// does nothing.
func (t *UnknownValueTracker) MarkUnknownFields(e *journal.Entry) {
	if t != nil && !e.IsBookkeeping && e.MayHaveHappened() {
		e.Unknown = t.Set.FindUnpredictableFields(asWrite(*e), t.ignored)
	}
}

// asWrite converts an entry to the input of package unknown. A controller-owned pod counts as a live object here,
// because replaceablePodName already gives it a name pattern.
func asWrite(e journal.Entry) unknown.PreviewedWrite {
	w := unknown.PreviewedWrite{Ref: e.Ref, Before: e.Before, Request: e.Request.Object, After: e.After}
	w.IsLive = (e.Before != nil || e.IsDeletion) && (!e.BeforeIsSimulated || e.Stored != nil) || replaceablePodName(e) != ""
	changed := flattener{}.intentOf(e).changed
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		w.Changed = append(w.Changed, changed[name].path)
	}
	return w
}
