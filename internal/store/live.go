package store

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/store/readonly"
)

// live is the bottom layer of a Store, which sends requests to the real cluster.
type live struct {
	*cluster.Client
	predictor *readonly.Predictor // computes the result of a dry run locally; set only in read-only mode
	// pollingSchema lets only one write at a time poll the OpenAPI document, which can take megabytes.
	pollingSchema *sync.Mutex
	beforeResend  func(context.Context) error // see [Options.BeforeResend]
}

func (live) IsSimulated(object.Ref) bool { return false }

func (l live) Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error) {
	found, err := l.Client.Get(ctx, resource, query)
	if found == nil && err == nil {
		l.predictor.RecordAbsent(resource.RefTo(query.Namespace, query.Name))
	}
	return found, err
}

func (l live) ResolveOrAssumeCRD(ctx context.Context, ref object.Ref) (object.Resource, error) {
	return l.Resolve(ctx, cmp.Or(ref.APIVersion, "v1"), ref.Kind)
}

// DryRun returns what a write would do, and is the only function that sends a server-side dry run.
func (l live) DryRun(ctx context.Context, m mutation.Mutation) (mutation.SendResult, error) {
	aggregated, err := l.IsAggregated(ctx, m.Resource)
	if err != nil {
		return mutation.SendResult{}, err
	}
	if aggregated {
		result := mutation.SendResult{Response: m.Live,
			PredictionReason: "its API is aggregated, and that server might carry out a dry run"}
		if !m.IsDeletion() {
			result.Response, err = predict.ObjectAfterWrite(m.Live, m)
		}
		return result, err
	}
	if l.predictor != nil {
		return l.predictor.DryRun(ctx, m)
	}
	answer, err := l.SendWrite(ctx, m, true)
	return mutation.SendResult{Response: answer}, err
}

// Write sends a write to the cluster. If no response arrives, it reads the object back to see whether the write was
// applied, and sends it again if not.
func (l live) Write(ctx context.Context, m mutation.Mutation) (result mutation.SendResult, err error) {
	if m.Ref.GroupKind() == object.CRD {
		defer l.InvalidateDiscovery()
	}
	unanswered, timedOut := false, false
	effect := mutation.HadNoEffect
	var stopped error
	attempts := 0
	err = l.RetryWithBackoff(ctx, func() (bool, error) {
		if attempts++; attempts > 1 && l.beforeResend != nil {
			if stopped = l.beforeResend(ctx); stopped != nil {
				return false, stopped
			}
		}
		answer, err := l.SendWrite(ctx, m, false)
		if unanswered = unanswered || cluster.IsNoResponseToWrite(err); err == nil || !unanswered {
			result.Response = answer
			return isQuotaConflict(m, err), err
		}
		timedOut = timedOut || cluster.IsTimeout(err)
		// A slow first attempt may have been applied after all, in which case this error is only about the repeated
		// request.
		var now object.Object
		if now, effect = l.readBack(ctx, m); effect == mutation.TookEffect || m.IsDeletion() && apierrors.IsNotFound(err) {
			result = mutation.SendResult{Response: now, Recovered: true}
			return false, nil
		}
		return cluster.IsNoResponseToWrite(err), err
	})
	// The server keeps working on a request after the client has timed out, so the write may be applied after the
	// object was read back.
	if err != nil && (effect == mutation.Undetermined || timedOut && (cluster.IsNoResponseToWrite(err) || stopped != nil)) {
		err = &mutation.UnknownOutcomeError{Err: err}
	}
	if err == nil && m.Ref.GroupKind() == object.CRD && m.Action == mutation.Update {
		l.awaitSchema(ctx, m.Live, result.Response)
	}
	return result, err
}

// isQuotaConflict reports whether the ResourceQuota admission plugin refused a write with a conflict, because another
// write updated the quota's usage at the same moment. The same write can simply be sent again.
func isQuotaConflict(m mutation.Mutation, refusal error) bool {
	details := cluster.StatusOfError(refusal).Details
	aboutAQuota := details != nil && strings.HasSuffix(details.Kind, "resourcequotas") && details.Kind != m.Resource.Plural
	return apierrors.IsConflict(refusal) && (aboutAQuota || m.Verb == mutation.Post && m.Subresource == "")
}

// readBack reads an object back to find out whether a write without a response was applied. After an interrupt it still
// tries for two seconds, so that the report of what was written is true.
func (l live) readBack(ctx context.Context, m mutation.Mutation) (object.Object, mutation.LostWriteResult) {
	if m.Ref.Name == "" || !m.Resource.SupportsGet() {
		return nil, mutation.Undetermined
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
	}
	now, err := l.Get(ctx, m.Resource, cluster.Query{Namespace: m.Ref.Namespace, Name: m.Ref.Name})
	if err != nil {
		return nil, mutation.Undetermined
	}
	return now, m.CheckLostWrite(now)
}
