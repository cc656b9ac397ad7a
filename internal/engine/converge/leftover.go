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

// trimLeftovers handles leftover fields: fields of target that a person or tool wrote and the definition lacks. It
// warns about them or, with TakeOwnership, removes them.
func (c *convergence) trimLeftovers(ctx context.Context, wanted PreparedDefinition, target object.Object) (object.Object, error) {
	candidates := ownership.LiveFieldsMissingFromManifest(target, merge.BodyForCreate(wanted.desired))
	fields, judged, err := c.removable(ctx, target, candidates)
	if c.TakeOwnership && (judged || err != nil) {
		return merge.WithoutFields(target, fields), err
	}
	// A failed dry run is ignored here, since only a warning depends on it. The real write reports any lasting problem.
	c.result.LeftoverFields = nil
	if judged && len(fields) > 0 {
		c.result.LeftoverFields = merge.FormatKeyedPaths(fields, target)
		reason := "no earlier apply recorded them"
		if c.appliesServerSide() {
			reason = "a client-side write owns them"
		}
		c.Warn(fmt.Sprintf("%s keeps fields that its definition lacks, because %s: %s; %s to remove them",
			c.request.Ref, reason, strings.Join(c.result.LeftoverFields, ", "), c.Store.Advice.HowToEnable("take_ownership")))
	}
	return target, nil
}

// removable uses a dry run to find out which of the fields can really be removed from target. A field that the server
// sets again is a default, and a field whose removal the server rejects has to stay. judged is false if the result was
// only predicted.
func (c *convergence) removable(ctx context.Context, target object.Object, fields []merge.KeyedPath) (_ []merge.KeyedPath, judged bool,
	_ error) {
	if len(fields) == 0 {
		return nil, true, nil
	}
	tryWithout := func(fields []merge.KeyedPath) (mutation.SendResult, error) {
		options := mutation.Options{FieldValidation: metav1.FieldValidationIgnore}
		return c.Store.DryRun(ctx, mutation.NewPatchFromDiff(c.request.Resource, c.live, merge.WithoutFields(target, fields), "", options))
	}
	result, err := tryWithout(fields)
	if apierrors.IsInvalid(err) {
		fields, result, err = removeOneByOne(fields, tryWithout)
	}
	if err != nil {
		return nil, false, err
	}
	return merge.ChangedFields(fields, target, result.Response), result.PredictionReason == "", nil
}

// removeOneByOne tries to remove the fields one at a time. It returns those whose removal the server accepts, and the dry
// run's result without them.
func removeOneByOne(
	fields []merge.KeyedPath, tryWithout func([]merge.KeyedPath) (mutation.SendResult, error),
) ([]merge.KeyedPath, mutation.SendResult, error) {
	var accepted []merge.KeyedPath
	last, err := tryWithout(nil)
	for i := 0; i < len(fields) && err == nil; i++ {
		more := append(slices.Clip(accepted), fields[i])
		result, refusal := tryWithout(more)
		if refusal == nil {
			accepted = more
			last = result
		} else if !apierrors.IsInvalid(refusal) {
			err = refusal
		}
	}
	return accepted, last, err
}
