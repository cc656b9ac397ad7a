// Package wait follows objects until they are ready, or gone. Package ready has the rules.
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

// Waiter waits by watching, and by polling where a watch is forbidden or breaks.
type Waiter struct {
	Store    *store.Store
	Rule     ready.Rule // ready.Status by default
	Timeout  time.Duration
	Interval time.Duration       // the longest pause between two polls
	Observe  func(reason string) // if set, hears each reason for waiting on
	// Shrinking makes Ready also wait for the pods that a workload is ending. With no replicas, it always does.
	Shrinking bool
	// MustRun makes Ready wait for a suspended Job too.
	MustRun bool
}

// Error is a wait that did not end well.
type Error struct {
	TimedOut bool
	Reason   string // with what the object's pods and events say
}

func (e *Error) Error() string { return e.Reason }

// Ready waits until an object, just read or written, is ready. It returns the last state it saw,
// also with an [*Error].
func (w Waiter) Ready(ctx context.Context, resource object.Resource, start object.Object) (object.Object, error) {
	if w.Store.Simulates(start.Ref()) {
		return start, nil
	}
	rule := w.Rule
	if rule == nil {
		rule = ready.StatusSince(start)
	}
	last := start
	deadline := time.Now().Add(w.Timeout)
	verdict, err := w.until(ctx, resource, start, func(o object.Object) ready.Verdict {
		switch {
		case o == nil:
			return w.vanished(ctx, last)
		case o.UID() == start.UID() && o.Int("metadata", "generation") < start.Int("metadata", "generation"):
			return ready.NotObserved // a cache that has not caught up with the write
		}
		last = o
		if w.MustRun && ready.Suspended(o) {
			return ready.Pendingf("it is suspended, so it has not run")
		}
		return rule(o)
	})
	if err != nil {
		return last, err
	}
	if verdict.State == ready.Ready {
		return last, w.podsEnded(ctx, last, deadline)
	}
	reasons := append([]string{verdict.Reason}, Explain(ctx, w.Store, last)...)
	return last, &Error{TimedOut: verdict.State == ready.Pending, Reason: strings.Join(reasons, "; ")}
}

// podsEnded outlasts the status of a workload, which stops counting a pod once it is told to end.
func (w Waiter) podsEnded(ctx context.Context, workload object.Object, deadline time.Time) error {
	if !w.Shrinking && workload.Get("spec", "replicas") != int64(0) {
		return nil
	}
	pods, err := PodsOf(ctx, w.Store, workload)
	if apierrors.IsForbidden(err) { // kubernetes.core needs no such right.
		w.Store.Warn(fmt.Sprintf("%s: its pods may not be listed, so some may still be running", workload.Ref()))
	} else if err != nil {
		return fmt.Errorf("cannot tell whether its pods have ended: %w", err)
	}
	for _, pod := range pods {
		if !pod.Terminating() {
			continue
		}
		ending := Waiter{Store: w.Store, Timeout: time.Until(deadline), Interval: w.Interval}
		if w.Observe != nil {
			w.Observe(fmt.Sprintf("the pod %s has not ended", pod.Name()))
		}
		err := ending.Gone(ctx, object.MustBuiltin("Pod"), pod)
		if failure, timedOut := errors.AsType[*Error](err); timedOut {
			failure.Reason = fmt.Sprintf("the pod %s has not ended: %s", pod.Name(), failure.Reason)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// vanished judges an object that is gone. A Job's TTL can remove it between two polls, and then
// only its events know how it ended.
func (w Waiter) vanished(ctx context.Context, last object.Object) ready.Verdict {
	if w.Rule != nil || last.GroupKind() != "Job.batch" || last.Get("spec", "ttlSecondsAfterFinished") == nil {
		return ready.Pendingf("it no longer exists")
	}
	if latestEvent(ctx, w.Store, last, "reason=Completed") != nil {
		return ready.Done
	}
	return ready.Verdict{State: ready.Failed, Reason: "its ttlSecondsAfterFinished removed it, and no event says that it completed"}
}

// Gone waits until an object no longer exists; another of its name does not count.
func (w Waiter) Gone(ctx context.Context, resource object.Resource, start object.Object) error {
	if w.Store.Simulates(start.Ref()) {
		return nil
	}
	verdict, err := w.until(ctx, resource, start, func(o object.Object) ready.Verdict {
		if o == nil || o.UID() != start.UID() {
			return ready.Done
		}
		if finalizers := append(o.List("spec", "finalizers"), o.List("metadata", "finalizers")...); len(finalizers) > 0 {
			return ready.Pendingf("it still exists, held by the finalizers %s", object.Canonical(finalizers))
		}
		return ready.Pendingf("it still exists")
	})
	if err != nil || verdict.State == ready.Ready {
		return err
	}
	return &Error{TimedOut: true, Reason: verdict.Reason}
}

var errTimeout = errors.New("timed out")

// until follows one object until rule, which is given nil once it is gone, is no longer ready.Pending.
func (w Waiter) until(parent context.Context, resource object.Resource, current object.Object, rule ready.Rule) (ready.Verdict, error) {
	var latest atomic.Pointer[state]
	judge := func(o object.Object) ready.Verdict {
		verdict := rule(o)
		if verdict.State == ready.Pending {
			latest.Store(&state{o, verdict.Reason})
		}
		if verdict.State == ready.Pending && w.Observe != nil {
			w.Observe(verdict.Reason)
		}
		return verdict
	}
	verdict := judge(current)
	if verdict.State != ready.Pending {
		return verdict, nil
	}
	ref := current.Ref()
	defer narrate(parent, func(ctx context.Context) string { return w.describe(ctx, ref, *latest.Load()) })()
	query := cluster.Query{Namespace: ref.Namespace, Name: ref.Name}
	ctx, cancel := context.WithTimeoutCause(parent, w.Timeout, errTimeout)
	defer cancel()
	pauses := w.pauses()
	for watchable := true; ; {
		if watchable {
			watchable = w.watch(ctx, resource, query, current.ResourceVersion(), func(o object.Object, deleted bool) bool {
				if verdict = judge(o); deleted && verdict.State == ready.Pending {
					verdict = judge(nil)
				}
				return verdict.State != ready.Pending
			})
			if verdict.State != ready.Pending {
				return verdict, nil
			}
		}
		// The read after the timeout is the last word: a watch can fall silent without ending.
		expired := !cluster.Sleep(ctx, pauses())
		var err error
		if current, err = w.Store.Get(parent, resource, ref.Namespace, ref.Name); err != nil && !cluster.IsNotServed(err) {
			return verdict, fmt.Errorf("cannot follow it: %w", err)
		}
		if verdict = judge(current); verdict.State != ready.Pending || expired {
			return verdict, nil
		}
	}
}

// watch reports whether another watch is worth trying. It gives up on a silent one after a while,
// in case the connection died unnoticed.
func (w Waiter) watch(
	ctx context.Context, resource object.Resource, query cluster.Query, since string, handle func(object.Object, bool) bool,
) bool {
	const longestWatch = time.Minute
	ctx, cancel := context.WithTimeout(ctx, longestWatch)
	defer cancel()
	code := cluster.Status(w.Store.Watch(ctx, resource, query, since, handle)).Code
	return code < 400 || code == 410 || code == 429 || code >= 500
}

// pauses starts short, since most waits are, and grows to the Interval.
func (w Waiter) pauses() func() time.Duration {
	pause := firstPoll
	return func() time.Duration {
		current := pause
		pause = max(min(pause*3/2, w.Interval), firstPoll)
		return current
	}
}

// Appear waits until a query matches something, and returns nothing if the timeout comes first.
func (w Waiter) Appear(parent context.Context, resource object.Resource, query cluster.Query) ([]object.Object, error) {
	defer narrate(parent, func(context.Context) string {
		return strings.TrimSuffix(resource.Ref(query.Namespace, query.Name).String(), "/") + ": nothing matches yet"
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
			// With no resourceVersion, a watch starts with what exists, so nothing is missed.
			watchable = w.watch(ctx, resource, query, "", func(object.Object, bool) bool { return true })
		}
		expired = !cluster.Sleep(ctx, pauses())
	}
}
