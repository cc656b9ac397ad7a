package reconcile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/merge"
	"github.com/hawser-k8s/hawser/internal/object"
)

// handleLeftovers reports the fields of target that people wrote and the definition lacks or, with
// TakeOwnership, removes them.
func (r *run) handleLeftovers(ctx context.Context, it *item, target object.Object) (object.Object, error) {
	if it.stored == nil || r.cannotAsk(it) {
		return target, nil
	}
	fields, err := r.removable(ctx, it, target, merge.LeftoverCandidates(target, merge.Settled(it.desired)))
	if r.TakeOwnership {
		return merge.Without(target, fields), err
	}
	// A report is not worth failing for; the write that follows meets any real trouble too.
	if it.Leftovers = nil; err == nil && len(fields) > 0 {
		it.Leftovers = merge.Names(fields, target)
		r.Warn(fmt.Sprintf("%s keeps fields that its definition lacks, because no earlier apply recorded them: %s; set take_ownership: true to remove them", it.Ref, strings.Join(it.Leftovers, ", ")))
	}
	return target, nil
}

// removable asks the server, by dry run, which of some fields would really go from target. Those
// that come back are defaults, and those that it refuses to lose are not the user's to remove.
func (r *run) removable(ctx context.Context, it *item, target object.Object, fields []merge.Field) ([]merge.Field, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	try := func(fields []merge.Field) (object.Object, error) {
		return r.patchTo(ctx, it, it.stored, merge.Without(target, fields), "", cluster.WriteOptions{DryRun: true, FieldValidation: "Ignore"})
	}
	after, err := try(fields)
	if !apierrors.IsInvalid(err) {
		if err != nil {
			return nil, err
		}
		return merge.Removed(fields, target, after), nil
	}
	if after, err = try(nil); err != nil {
		return nil, err
	}
	var accepted []merge.Field
	for _, field := range fields {
		more := append(slices.Clip(accepted), field)
		if result, err := try(more); err == nil {
			accepted, after = more, result
		} else if !apierrors.IsInvalid(err) {
			return nil, err
		}
	}
	return merge.Removed(accepted, target, after), nil
}
