package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
)

// ownershipError is a null on a field that another manager owns.
type ownershipError struct{ error }

func (e *ownershipError) Unwrap() error { return e.error }

// updateOnServer applies on the server's side. That cannot remove another manager's field, so a
// null on one, or a leftover, takes a patch after it.
func (r *run) updateOnServer(ctx context.Context, it *item, live object.Object) (step, error) {
	desired := it.forUpdate()
	body := merge.Settled(desired)
	body.Set(it.precondition(), "metadata", "resourceVersion")
	failed := step{before: live, after: body}

	var rehearsed, trimmed object.Object
	var err error
	firstMeeting := !merge.AppliedBy(live, r.ServerSide.FieldManager)
	dropped := merge.DroppedStringData(live, desired, r.ServerSide.FieldManager)
	if r.DryRun || firstMeeting || r.TakeOwnership || len(dropped)+len(merge.Nulled(live, desired)) > 0 {
		if rehearsed, err = r.applyOnServer(ctx, it, body, true); err != nil {
			return failed, err
		}
		if trimmed, err = r.withoutNulled(ctx, it, rehearsed); err == nil && (firstMeeting || r.TakeOwnership) {
			trimmed, err = r.handleLeftovers(ctx, it, trimmed)
		}
		if err != nil {
			return failed, err
		}
	}
	if len(dropped) > 0 {
		trimmed = merge.Without(trimmed, dropped)
	}
	if len(dropped) > 0 && !r.DryRun {
		// They go first, because the apply erases the only record of whose they were.
		shorter, err := r.patchTo(ctx, it, live, merge.Without(live, dropped), it.precondition(), r.writeOptions(false))
		if err != nil {
			return failed, err
		}
		it.attempt, rehearsed = cmp.Or(it.attempt, &attempt{live, shorter}), merge.Without(rehearsed, dropped)
		body.Set(shorter.ResourceVersion(), "metadata", "resourceVersion")
	}
	after, from := rehearsed, it.stored
	if !r.DryRun {
		if after, err = r.applyOnServer(ctx, it, body, false); err != nil {
			return failed, err
		}
		from = after
	}
	if object.Equal(rehearsed, trimmed) {
		return step{before: live, after: after}, nil
	}
	if !r.DryRun && it.attempt == nil {
		it.attempt = &attempt{live, after} // Whatever comes next, this much is written.
	}
	after, err = r.patchTo(ctx, it, from, trimmed, from.ResourceVersion(), r.writeOptions(r.DryRun))
	if err != nil {
		return failed, err
	}
	return step{before: live, after: after, applied: rehearsed}, nil
}

// withoutNulled removes from the outcome of an apply the fields that the definition sets to null.
func (r *run) withoutNulled(ctx context.Context, it *item, applied object.Object) (object.Object, error) {
	fields, err := r.removable(ctx, it, applied, merge.Nulled(applied, it.forUpdate()))
	if err != nil {
		return nil, err
	}
	var conflicts []string
	for _, field := range fields {
		if owner := merge.OtherOwner(applied, field, r.ServerSide.FieldManager); owner != "" && !r.ServerSide.ForceConflicts {
			conflicts = append(conflicts, fmt.Sprintf("conflict with %q: .%s", owner, field.Locate(applied)))
		}
	}
	if len(conflicts) > 0 {
		return nil, &ownershipError{conflict(it, fmt.Errorf("null would remove another manager's field: %s", strings.Join(conflicts, ", ")))}
	}
	return merge.Without(applied, fields), nil
}
