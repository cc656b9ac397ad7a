package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/hawser-k8s/hawser/internal/ready"
)

// mostWatches bounds the waits that are open at once; all of them share one deadline.
const mostWatches = 200

var errOtherFailed = errors.New("another object failed")

func (r *run) waitFor(ctx context.Context, it *item, state State, waiter ready.Waiter) {
	if it.awaited == nil || it.awaited.UID() == "" {
		return
	}
	reason := ""
	waiter.Observe = func(latest string) {
		if latest != reason {
			reason = latest
			r.Progress(Event{Ref: it.Ref, Waiting: reason})
		}
	}
	start := time.Now()
	var err error
	if state == Absent {
		err = waiter.Gone(ctx, it.resource, it.awaited)
	} else {
		it.Object, err = waiter.Ready(ctx, it.resource, it.awaited)
	}
	it.Waited = new(time.Since(start))
	if errors.Is(err, errOtherFailed) {
		err = &ready.Error{Reason: reason + " (the wait ended early, because another object failed)"}
	}
	if err != nil {
		r.fail(it, verbWait, err)
		return
	}
	r.Progress(Event{Ref: it.Ref, Done: true})
}

// waitForAll ends as soon as one object has failed for good.
func (r *run) waitForAll(ctx context.Context, items []*item, state State) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.Now().Add(r.Wait.Timeout)
	each(items, mostWatches, func(it *item) {
		if it.Err != nil {
			return
		}
		waiter := r.Wait.Waiter(r.client)
		waiter.Timeout = time.Until(deadline)
		r.waitFor(ctx, it, state, waiter)
		if it.Err != nil && !r.ContinueOnError && time.Now().Before(deadline) {
			cancel(errOtherFailed)
		}
	})
}
