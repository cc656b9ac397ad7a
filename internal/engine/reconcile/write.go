package reconcile

import (
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// writeItem writes one item. If the server rejects the item without any change and final is false, it returns true to ask
// for another attempt after the other items.
func (b *batch) writeItem(ctx context.Context, it *item, final bool) (again bool) {
	if b.stopped.Load() || ctx.Err() != nil {
		return false
	}
	it.Started = true
	it.Err = nil
	request := converge.ObjectRequest{ResourceAndRef: it.address(), Definition: it.target.Object, Prefetched: it.read,
		Generated: it.target.generated}
	request.Position = it.position
	if it.previous != nil {
		request.Prefetched = nil
		// The previous write's response is used, because a new read could be stale.
		if it.previous.Err == nil && !it.previous.NotCompared {
			request.Prefetched = &converge.ReadResult{Object: it.previous.Object}
		}
	}
	var err error
	if b.options.State == Absent {
		it.Result, err = b.remove(ctx, it, request)
	} else {
		it.Result, err = b.converge(ctx, request)
	}
	if it.Change != nil {
		b.options.Progress(ProgressEvent{Ref: it.Ref, Written: it.Change})
	}
	switch {
	case !final && it.Change == nil && store.IsRejectedByValidation(err):
		it.Err = b.newError(it, it.Verb, err) // This error is reported if the batch stops before the second attempt.
		return true
	case err != nil:
		b.fail(it, it.Verb, err)
	case b.options.waitsForEach():
		b.waitFor(ctx, it, b.options.Wait.Timeout)
	}
	return false
}

func (b *batch) converge(ctx context.Context, request converge.ObjectRequest) (converge.Result, error) {
	if b.setID != "" {
		request.Definition = request.Definition.Copy()
		request.Definition.Set(b.setID, "metadata", "labels", object.ApplySetPartOfLabel)
	}
	result, err := b.writer.Converge(ctx, request)
	if err == nil && result.Change != nil && request.GroupKind() == object.CRD {
		result.Verb = "establish"
		err = wait.UntilCRDServed(ctx, b.store, result.Object, b.options.CRDTimeout)
	}
	return result, err
}

func (b *batch) remove(ctx context.Context, it *item, request converge.ObjectRequest) (converge.Result, error) {
	nothing := converge.Result{Method: "delete"}
	if request.Name == "" || it.previous != nil && it.previous.Err == nil {
		return nothing, nil
	}
	if !request.IsComplete() {
		b.options.Warn(fmt.Sprintf("%s was not deleted: it is a namespaced kind and no namespace was given",
			it.target.Source.DescribeObject(it.Ref)))
		return nothing, nil
	}
	deletion := b.deletion
	deletion.Selected = it.target.Found
	return b.writer.Delete(ctx, request, deletion)
}
