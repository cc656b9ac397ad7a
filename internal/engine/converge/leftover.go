package converge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// trimLeftovers reports the fields of target that people wrote and the definition lacks or, with
// TakeOwnership, removes them.
func (c *convergence) trimLeftovers(ctx context.Context, wanted Wanted, target object.Object) (object.Object, error) {
	candidates := ownership.LeftoverCandidates(target, merge.Settled(wanted.desired))
	fields, judged, err := c.removable(ctx, target, candidates)
	if c.TakeOwnership && (judged || err != nil) {
		return merge.Without(target, fields), err
	}
	// A report is not worth failing for; the write that follows meets any real trouble too.
	c.result.Leftovers = nil
	if judged && len(fields) > 0 {
		c.result.Leftovers = merge.Names(fields, target)
		reason := "no earlier apply recorded them"
		if c.appliesOnServer() {
			reason = "a client-side write owns them"
		}
		c.Warn(fmt.Sprintf("%s keeps fields that its definition lacks, because %s: %s; set take_ownership: true to remove them",
			c.job.Ref, reason, strings.Join(c.result.Leftovers, ", ")))
	}
	return target, nil
}

// removable asks the server which of some fields would really go from target. Those that come back
// are defaults, and those that it refuses to lose are not the user's to remove.
func (c *convergence) removable(ctx context.Context, target object.Object, fields []merge.Field) (_ []merge.Field, judged bool, _ error) {
	if len(fields) == 0 {
		return nil, true, nil
	}
	tryWithout := func(fields []merge.Field) (mutation.Outcome, error) {
		options := mutation.Options{FieldValidation: metav1.FieldValidationIgnore}
		return c.Store.Try(ctx, mutation.NewDifference(c.job.Resource, c.live, merge.Without(target, fields), "", options))
	}
	outcome, err := tryWithout(fields)
	if apierrors.IsInvalid(err) {
		fields, outcome, err = oneByOne(fields, tryWithout)
	}
	if err != nil {
		return nil, false, err
	}
	return merge.Removed(fields, target, outcome.Answer), outcome.Predicted == "", nil
}

// oneByOne returns the fields that the server accepts the loss of, and its answer to losing them.
func oneByOne(fields []merge.Field, tryWithout func([]merge.Field) (mutation.Outcome, error)) ([]merge.Field, mutation.Outcome, error) {
	var accepted []merge.Field
	last, err := tryWithout(nil)
	for i := 0; i < len(fields) && err == nil; i++ {
		more := append(slices.Clip(accepted), fields[i])
		outcome, refusal := tryWithout(more)
		if refusal == nil {
			accepted = more
			last = outcome
		} else if !apierrors.IsInvalid(refusal) {
			err = refusal
		}
	}
	return accepted, last, err
}
