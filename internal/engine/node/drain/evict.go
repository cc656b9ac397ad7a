package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
)

const noTimeLimit = 100 * 365 * 24 * time.Hour

// EvictPods evicts or deletes pods concurrently, and returns the pods that it removed. The error names every pod that is
// left. kubectl's own eviction loop is not used because it always waits, and because it evicts by name, so a retry
// could hit a StatefulSet's new pod on another node.
func (d Drainer) EvictPods(ctx context.Context, pods []object.Object) ([]object.Object, error) {
	deadline := time.Now()
	if d.Timeout != nil && *d.Timeout == 0 {
		deadline = deadline.Add(noTimeLimit)
	} else if d.Timeout != nil {
		deadline = deadline.Add(*d.Timeout)
	}
	written, failures := make([]bool, len(pods)), make([]error, len(pods))
	var group sync.WaitGroup
	for i, pod := range pods {
		group.Go(func() {
			if !d.isAlreadyTerminating(pod) {
				written[i], failures[i] = d.evictWithRetry(ctx, pod, i+1, deadline)
			}
			if failures[i] == nil && d.Timeout != nil && !d.Store.IsPreview() {
				waiter := wait.Waiter{Store: d.Store, Timeout: time.Until(deadline), Interval: d.Interval}
				failures[i] = waiter.UntilDeleted(ctx, object.MustBuiltinResource("Pod"), pod)
			}
		})
	}
	group.Wait()

	var removed []object.Object
	var refused, slow []string
	failure := &PodsLeftError{}
	when := ""
	for i, pod := range pods {
		if written[i] {
			removed = append(removed, pod)
		}
		if failures[i] == nil {
			continue
		}
		entry := fmt.Sprintf("%s/%s (%v)", pod.Namespace(), pod.Name(), failures[i])
		if cluster.StatusOfError(failures[i]).Code != 0 {
			refused = append(refused, entry)
			if failure.cause == nil {
				failure.FirstRejected = pod.Ref()
				failure.cause = failures[i]
			}
		} else {
			slow = append(slow, entry)
		}
		_, timedOut := errors.AsType[*wait.Error](failures[i])
		if d.Timeout != nil && (timedOut || servertext.IsBlockedByDisruptionBudget(failures[i])) {
			when = fmt.Sprintf(" within the wait_timeout of %v seconds", d.Timeout.Seconds())
		}
	}
	left := strings.Join(slices.Concat(refused, slow), ", ")
	if left == "" {
		return removed, nil
	}
	failure.message = fmt.Sprintf("Failed to drain node %s%s; it stays cordoned, and these pods are left: %s", d.Node, when, left)
	return removed, failure
}

// isAlreadyTerminating reports whether a pod is already terminating, with a grace period that this drain would not shorten.
func (d Drainer) isAlreadyTerminating(pod object.Object) bool {
	return pod.IsTerminating() && (d.GracePeriod == nil || *d.GracePeriod >= pod.Int("metadata", "deletionGracePeriodSeconds"))
}

// evictWithRetry repeats an eviction until the pod's disruption budget allows it. It reports whether this call removed
// the pod, or may have.
func (d Drainer) evictWithRetry(ctx context.Context, pod object.Object, position int, deadline time.Time) (bool, error) {
	const shortestPause = 100 * time.Millisecond
	removal := mutation.NewDelete(object.MustBuiltinResource("Pod"), pod, metav1.DeleteOptions{GracePeriodSeconds: d.GracePeriod})
	removal.Position = position
	removal.RetriesUntilBudgetAllows = d.Timeout != nil
	if !d.DisableEviction {
		removal.Verb = mutation.Evict
	}
	for {
		_, err := d.Store.Write(ctx, removal)
		switch {
		case err == nil:
			return true, nil
		case isGone(err):
			return mutation.IsUnknownOutcome(err), nil
		case !servertext.IsBlockedByDisruptionBudget(err):
			return mutation.IsUnknownOutcome(err), err
		case d.Timeout == nil:
			return false, fmt.Errorf("%w Set delete_options.wait_timeout to keep trying", err)
		case !time.Now().Before(deadline) || !cluster.Sleep(ctx, min(max(d.Interval, shortestPause), time.Until(deadline))):
			return false, err
		}
	}
}

// isGone reports whether an eviction failed because the pod no longer exists, or because a new pod has taken its name.
func isGone(err error) bool {
	return apierrors.IsNotFound(err) || servertext.IsUIDMismatch(err)
}
