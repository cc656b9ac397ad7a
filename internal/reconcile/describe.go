package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
)

// describe returns nil if nothing changed.
func (r *run) describe(it *item, done step) *change.Change {
	if done.after == nil || done.untouched {
		return nil
	}
	var notes []string
	if done.before != nil && !done.recreated {
		// A hidden field counts only if the definition sets it.
		ignored := slices.DeleteFunc(slices.Clone(r.View.Hidden), func(path object.Path) bool { return r.sets(it, path) })
		differs := change.Differs(done.before, done.after, ignored...)
		if notes = r.invisibleChanges(it, done, differs); len(notes) == 0 && !differs {
			return nil
		}
	}
	described := r.View.Change(done.before, done.after)
	described.Ref, described.Predicted = it.Ref, done.predicted
	described.Notes = append(described.Notes, notes...)
	if done.recreated {
		described.Action = change.Recreate
	}
	return &described
}

// sets counts a path into a list as set if the list is, since its items may have moved.
func (r *run) sets(it *item, path object.Path) bool {
	for end := 1; end <= len(path); end++ {
		value, found := it.desired.Lookup(path[:end]...)
		if _, isMapping := value.(map[string]any); !found || !isMapping {
			return found
		}
	}
	return true
}

func (r *run) invisibleChanges(it *item, done step, differs bool) []string {
	var notes []string
	record := func(o object.Object) string {
		return o.Annotation(object.LastApplied) + o.Annotation(object.AppliedShape)
	}
	switch before, after := record(done.before), record(done.after); {
	case before == after:
	case before == "":
		notes = append(notes, "an apply record is started")
	case after == "":
		notes = append(notes, "the apply record is removed")
	case !differs:
		notes = append(notes, "the apply record changes")
	}
	manages := func(o object.Object) bool { return r.serverSide() && merge.AppliedBy(o, r.ServerSide.FieldManager) }
	if !manages(done.before) && (manages(done.after) || manages(done.applied)) {
		notes = append(notes, fmt.Sprintf("%s becomes a field manager", r.ServerSide.FieldManager))
	}
	if _, set := it.forUpdate()["status"]; set && !object.Equal(done.before["status"], done.after["status"]) {
		notes = append(notes, "its status changes")
	}
	return notes
}

// account finds out, after giving up, whether a write with no answer got through.
func (r *run) account(ctx context.Context, it *item, cause error) error {
	if it.attempt == nil {
		return cause
	}
	done := step{before: it.attempt.before}
	var err error
	if done.after, err = r.peek(ctx, it); err != nil {
		done.after = it.attempt.after
		if it.Change = r.describe(it, done); it.Change != nil {
			it.Change.Notes = append(it.Change.Notes, noteUncertain)
		}
		return fmt.Errorf("%w; %s", cause, noteUncertain)
	}
	if done.after == nil && done.before != nil { // half of a recreation
		deleted := r.View.Change(done.before, nil)
		it.Change = &deleted
	} else {
		done.recreated = done.before != nil && done.before.UID() != done.after.UID()
		it.Change = r.describe(it, done)
	}
	return cause
}

const peekTimeout = 2 * time.Second

const noteUncertain = "the server's answer was lost, so the write may or may not have happened"

// peek reads once more, briefly, even after an interrupt.
func (r *run) peek(ctx context.Context, it *item) (object.Object, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), peekTimeout)
	defer cancel()
	return r.client.Get(ctx, it.resource, it.Ref.Namespace, it.Ref.Name)
}
