package ready

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

const firstPoll = 50 * time.Millisecond

// Waiter waits by watching, and by polling where a watch is forbidden or breaks.
type Waiter struct {
	Client   *cluster.Client
	Rule     Rule // Status by default
	Timeout  time.Duration
	Interval time.Duration       // the longest pause between two polls
	Observe  func(reason string) // if set, hears each reason for waiting on
}

// Error is a wait that did not end well.
type Error struct {
	TimedOut bool
	Reason   string // with what the object's pods and events say
}

func (e *Error) Error() string { return e.Reason }

// Ready waits until an object, just read or written, is ready. It returns the last state it saw,
// also with an [*Error].
func (w Waiter) Ready(ctx context.Context, resource cluster.Resource, start object.Object) (object.Object, error) {
	rule := w.Rule
	if rule == nil {
		rule = Status
	}
	last := start
	verdict, err := w.until(ctx, resource, start, func(o object.Object) Verdict {
		switch {
		case o == nil:
			return w.vanished(ctx, last)
		case o.UID() == start.UID() && o.Int("metadata", "generation") < start.Int("metadata", "generation"):
			return notObserved // a cache that has not caught up with the write
		}
		last = o
		return rule(o)
	})
	if err != nil || verdict.State == Ready {
		return last, err
	}
	reasons := append([]string{verdict.Reason}, Explain(ctx, w.Client, last)...)
	return last, &Error{TimedOut: verdict.State == Pending, Reason: strings.Join(reasons, "; ")}
}

// vanished judges an object that is gone. A Job's TTL can remove it between two polls, and then
// only its events know how it ended.
func (w Waiter) vanished(ctx context.Context, last object.Object) Verdict {
	if w.Rule != nil || last.GroupKind() != "Job.batch" || last.Get("spec", "ttlSecondsAfterFinished") == nil {
		return pending("it no longer exists")
	}
	if latestEvent(ctx, w.Client, last, "reason=Completed") != nil {
		return isReady
	}
	return Verdict{Failed, "its ttlSecondsAfterFinished removed it, and no event says that it completed"}
}

// Gone waits until an object no longer exists; another of its name does not count.
func (w Waiter) Gone(ctx context.Context, resource cluster.Resource, start object.Object) error {
	verdict, err := w.until(ctx, resource, start, func(o object.Object) Verdict {
		if o == nil || o.UID() != start.UID() {
			return isReady
		}
		if finalizers := append(o.List("spec", "finalizers"), o.List("metadata", "finalizers")...); len(finalizers) > 0 {
			return pending("it still exists, held by the finalizers %s", object.Canonical(finalizers))
		}
		return pending("it still exists")
	})
	if err != nil || verdict.State == Ready {
		return err
	}
	return &Error{TimedOut: true, Reason: verdict.Reason}
}

var errTimeout = errors.New("timed out")

// until follows one object until rule, which is given nil once it is gone, is no longer Pending.
func (w Waiter) until(parent context.Context, resource cluster.Resource, current object.Object, rule Rule) (Verdict, error) {
	judge := func(o object.Object) Verdict {
		verdict := rule(o)
		if verdict.State == Pending && w.Observe != nil {
			w.Observe(verdict.Reason)
		}
		return verdict
	}
	verdict := judge(current)
	if verdict.State != Pending {
		return verdict, nil
	}
	ref := current.Ref()
	query := cluster.Query{Namespace: ref.Namespace, Name: ref.Name}
	ctx, cancel := context.WithTimeoutCause(parent, w.Timeout, errTimeout)
	defer cancel()
	pauses := w.pauses()
	for watchable := true; ; {
		if watchable {
			watchable = w.watch(ctx, resource, query, current.ResourceVersion(), func(o object.Object, deleted bool) bool {
				if verdict = judge(o); deleted && verdict.State == Pending {
					verdict = judge(nil)
				}
				return verdict.State != Pending
			})
			if verdict.State != Pending {
				return verdict, nil
			}
		}
		// The read after the timeout is the last word: a watch can fall silent without ending.
		expired := !cluster.Sleep(ctx, pauses())
		var err error
		if current, err = w.Client.Get(parent, resource, ref.Namespace, ref.Name); err != nil && !cluster.IsNotServed(err) {
			return verdict, fmt.Errorf("cannot follow it: %w", err)
		}
		if verdict = judge(current); verdict.State != Pending || expired {
			return verdict, nil
		}
	}
}

// watch reports whether another watch is worth trying. It gives up on a silent one after a while,
// in case the connection died unnoticed.
func (w Waiter) watch(ctx context.Context, resource cluster.Resource, query cluster.Query, since string, handle func(object.Object, bool) bool) bool {
	const longestWatch = time.Minute
	ctx, cancel := context.WithTimeout(ctx, longestWatch)
	defer cancel()
	code := cluster.Status(w.Client.Watch(ctx, resource, query, since, handle)).Code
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
func (w Waiter) Appear(parent context.Context, resource cluster.Resource, query cluster.Query) ([]object.Object, error) {
	ctx, cancel := context.WithTimeoutCause(parent, w.Timeout, errTimeout)
	defer cancel()
	pauses := w.pauses()
	for watchable, expired := true, false; ; {
		found, err := w.Client.Find(parent, resource, query)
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
