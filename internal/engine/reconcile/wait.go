package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// maxWatches limits how many objects are watched at once. All waits share one deadline.
const maxWatches = 200

var errOtherFailed = errors.New("another object failed")

func (b *batch) waitFor(ctx context.Context, it *item, timeout time.Duration) {
	awaited := it.Object
	if b.options.State == Absent {
		awaited = it.Found
	}
	if awaited.UID() == "" {
		return
	}
	waiter := b.options.Wait.WaiterFor(b.store, it.Change)
	reason := ""
	waiter.Timeout = timeout
	waiter.OnPending = func(latest string) {
		if latest != reason {
			reason = latest
			b.options.Progress(ProgressEvent{Ref: it.Ref, Waiting: reason})
		}
	}
	start := time.Now()
	var err error
	if b.options.State == Absent {
		err = waiter.UntilDeleted(ctx, it.resource, awaited)
	} else {
		it.Object, err = waiter.UntilReady(ctx, it.resource, awaited)
	}
	it.Waited = new(time.Since(start))
	if errors.Is(err, errOtherFailed) {
		err = &wait.Error{Reason: reason + " (the wait ended early, because another object failed)"}
	}
	if err != nil {
		b.fail(it, verbWait, err)
		return
	}
	b.options.Progress(ProgressEvent{Ref: it.Ref, Done: true})
}

// waitForAll waits for every object concurrently, and stops early as soon as one has failed for good.
func (b *batch) waitForAll(ctx context.Context) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.Now().Add(b.options.Wait.Timeout)
	parallel.Each(b.items, maxWatches, func(it *item) {
		if it.Err != nil {
			return
		}
		b.waitFor(ctx, it, time.Until(deadline))
		if it.Err != nil && !b.options.ContinueOnError && time.Now().Before(deadline) {
			cancel(errOtherFailed)
		}
	})
}
