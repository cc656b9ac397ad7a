// Package wait waits for objects to become ready or to be deleted. The rules for readiness are in package ready.
package wait

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/store"
)

const firstPoll = 50 * time.Millisecond

// Waiter waits for one object. It uses a watch, and falls back to polling if watching is forbidden or breaks.
type Waiter struct {
	Store     *store.Store
	Check     ready.CheckFunc // ready.DefaultCheck by default
	Timeout   time.Duration
	Interval  time.Duration       // the longest pause between two polls
	OnPending func(reason string) // if set, called with each reason to keep waiting
	// AwaitsTerminatingPods makes UntilReady also wait until the pods that a workload is removing have terminated. It
	// always does that for a workload with zero replicas.
	AwaitsTerminatingPods bool
	// AwaitsSuspendedJob makes UntilReady keep waiting for a suspended Job, which otherwise counts as ready.
	AwaitsSuspendedJob bool
}

// Error means that a wait timed out, or that the object failed for good.
type Error struct {
	TimedOut bool
	Reason   string        // includes what the object's pods and events report
	Object   object.Object // its last state; set only by UntilReady
}

func (e *Error) Error() string { return e.Reason }

// UntilReady waits until an object that was just read or written is ready. It returns the last state that it saw, even with
// an [*Error].
func (w Waiter) UntilReady(ctx context.Context, resource object.Resource, start object.Object) (object.Object, error) {
	if w.Store.IsSimulated(start.Ref()) {
		return start, nil
	}
	check := w.Check
	if check == nil {
		check = ready.DefaultCheckStartingFrom(start)
	}
	last := start
	deadline := time.Now().Add(w.Timeout)
	result, err := w.until(ctx, resource, start, func(o object.Object) ready.CheckResult {
		switch {
		case o == nil:
			return w.verdictAfterDeletion(ctx, last)
		case o.UID() == start.UID() && o.Int("metadata", "generation") < start.Int("metadata", "generation"):
			return ready.GenerationNotObserved // A cache has returned the object from before the write.
		}
		last = o
		if w.AwaitsSuspendedJob && ready.IsSuspendedJob(o) {
			return ready.Pendingf("it is suspended, so it has not run")
		}
		return check(o)
	})
	if err != nil {
		return last, err
	}
	if result.State == ready.Ready {
		return last, w.untilPodsTerminated(ctx, last, deadline)
	}
	reasons := append([]string{result.Reason}, WhyNotReady(ctx, w.Store, last)...)
	return last, &Error{TimedOut: result.State == ready.Pending, Reason: strings.Join(reasons, "; "), Object: last}
}

// untilPodsTerminated waits until a workload's terminating pods are gone. The workload's status is not enough, because
// it stops counting a pod as soon as the pod starts to terminate.
func (w Waiter) untilPodsTerminated(ctx context.Context, workload object.Object, deadline time.Time) error {
	if !w.AwaitsTerminatingPods && workload.Get("spec", "replicas") != int64(0) {
		return nil
	}
	pods, err := PodsOf(ctx, w.Store, workload)
	if apierrors.IsForbidden(err) { // kubernetes.core waits without the right to list pods, so this is only a warning.
		w.Store.Warn(fmt.Sprintf("%s: its pods may not be listed, so some may still be running", workload.Ref()))
	} else if err != nil {
		return fmt.Errorf("cannot tell whether its pods have ended: %w", err)
	}
	for _, pod := range pods {
		if !pod.IsTerminating() {
			continue
		}
		ending := Waiter{Store: w.Store, Timeout: time.Until(deadline), Interval: w.Interval}
		if w.OnPending != nil {
			w.OnPending(fmt.Sprintf("the pod %s has not ended", pod.Name()))
		}
		err := ending.UntilDeleted(ctx, object.MustBuiltinResource("Pod"), pod)
		if failure, timedOut := errors.AsType[*Error](err); timedOut {
			failure.Reason = fmt.Sprintf("the pod %s has not ended: %s", pod.Name(), failure.Reason)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// verdictAfterDeletion decides the result of a wait whose object has been deleted. ttlSecondsAfterFinished can delete a
// Job between two polls, and then only its events show whether it completed.
func (w Waiter) verdictAfterDeletion(ctx context.Context, last object.Object) ready.CheckResult {
	if w.Check != nil || last.GroupKind() != "Job.batch" || last.Get("spec", "ttlSecondsAfterFinished") == nil {
		return ready.Pendingf("it no longer exists")
	}
	if latestEvent(ctx, w.Store, last, "reason=Completed") != nil {
		return ready.ReadyResult
	}
	return ready.CheckResult{State: ready.Failed, Reason: "its ttlSecondsAfterFinished removed it, and no event says that it completed"}
}

// UntilDeleted waits until an object no longer exists. A new object with the same name but another UID counts as gone.
func (w Waiter) UntilDeleted(ctx context.Context, resource object.Resource, start object.Object) error {
	if w.Store.IsSimulated(start.Ref()) {
		return nil
	}
	result, err := w.until(ctx, resource, start, func(o object.Object) ready.CheckResult {
		if o == nil || o.UID() != start.UID() {
			return ready.ReadyResult
		}
		if finalizers := append(o.List("spec", "finalizers"), o.List("metadata", "finalizers")...); len(finalizers) > 0 {
			return ready.Pendingf("it still exists, held by the finalizers %s", object.CanonicalJSON(finalizers))
		}
		return ready.Pendingf("it still exists")
	})
	if err != nil || result.State == ready.Ready {
		return err
	}
	return &Error{TimedOut: true, Reason: result.Reason}
}

var errTimeout = errors.New("timed out")

// until watches one object until check returns something other than ready.Pending, or until the timeout. check gets nil
// if the object is deleted.
func (w Waiter) until(parent context.Context, resource object.Resource, current object.Object, check ready.CheckFunc) (ready.CheckResult,
	error) {
	var latest atomic.Pointer[observation]
	judge := func(o object.Object) ready.CheckResult {
		result := check(o)
		if result.State == ready.Pending {
			latest.Store(&observation{o, result.Reason})
		}
		if result.State == ready.Pending && w.OnPending != nil {
			w.OnPending(result.Reason)
		}
		return result
	}
	result := judge(current)
	if result.State != ready.Pending {
		return result, nil
	}
	ref := current.Ref()
	defer reportProgress(parent, func(ctx context.Context) string { return w.describe(ctx, ref, *latest.Load()) })()
	query := cluster.Query{Namespace: ref.Namespace, Name: ref.Name}
	ctx, cancel := context.WithTimeoutCause(parent, w.Timeout, errTimeout)
	defer cancel()
	pauses := w.pauses()
	for watchable := true; ; {
		if watchable {
			watchable = w.watch(ctx, resource, query, current.ResourceVersion(), func(o object.Object, deleted bool) bool {
				if result = judge(o); deleted && result.State == ready.Pending {
					result = judge(nil)
				}
				return result.State != ready.Pending
			})
			if result.State != ready.Pending {
				return result, nil
			}
		}
		// The object is read once more after the timeout, because a watch can stop delivering events without ending.
		expired := !cluster.Sleep(ctx, pauses())
		var err error
		if current, err = w.Store.Get(parent, resource, ref.Namespace, ref.Name); err != nil && !cluster.IsNotServed(err) {
			return result, fmt.Errorf("cannot follow it: %w", err)
		}
		if result = judge(current); result.State != ready.Pending || expired {
			return result, nil
		}
	}
}

// watch runs one watch, and reports whether it is worth starting another. Each watch is limited to a minute, in case
// the connection has died unnoticed.
func (w Waiter) watch(
	ctx context.Context, resource object.Resource, query cluster.Query, since string, handle func(object.Object, bool) bool,
) bool {
	const longestWatch = time.Minute
	ctx, cancel := context.WithTimeout(ctx, longestWatch)
	defer cancel()
	code := cluster.StatusOfError(w.Store.Watch(ctx, resource, query, since, handle)).Code
	return code < 400 || code == 410 || code == 429 || code >= 500
}

// pauses returns a function that gives the pause before each poll. The pauses start short, because most waits are
// short, and grow to Interval.
func (w Waiter) pauses() func() time.Duration {
	pause := firstPoll
	return func() time.Duration {
		current := pause
		pause = max(min(pause*3/2, w.Interval), firstPoll)
		return current
	}
}

// UntilFound waits until a query matches at least one object. It returns no objects if the timeout comes first.
func (w Waiter) UntilFound(parent context.Context, resource object.Resource, query cluster.Query) ([]object.Object, error) {
	defer reportProgress(parent, func(context.Context) string {
		return strings.TrimSuffix(resource.RefTo(query.Namespace, query.Name).String(), "/") + ": nothing matches yet"
	})()
	ctx, cancel := context.WithTimeoutCause(parent, w.Timeout, errTimeout)
	defer cancel()
	pauses := w.pauses()
	for watchable, expired := true, false; ; {
		found, err := w.Store.Find(parent, resource, query)
		if err != nil || len(found) > 0 || expired {
			return found, err
		}
		if watchable {
			// Without a resourceVersion, a watch starts with the existing objects, so an object created just now is not
			// missed.
			watchable = w.watch(ctx, resource, query, "", func(object.Object, bool) bool { return true })
		}
		expired = !cluster.Sleep(ctx, pauses())
	}
}
