package drain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/ready"
)

const forEver = 100 * 365 * 24 * time.Hour

// Remove evicts or deletes pods, each in its own time, and returns those that it did. The error
// names every pod that is left. The library's own loop cannot serve: it always waits, and it
// evicts by name, so a retry could hit a StatefulSet's new pod on another node.
func (d Drain) Remove(ctx context.Context, pods []object.Object) ([]object.Object, error) {
	deadline := time.Now()
	if d.Timeout != nil && *d.Timeout == 0 {
		deadline = deadline.Add(forEver)
	} else if d.Timeout != nil {
		deadline = deadline.Add(*d.Timeout)
	}
	written, failures := make([]bool, len(pods)), make([]error, len(pods))
	var group sync.WaitGroup
	for i, pod := range pods {
		group.Go(func() {
			if !d.isLeaving(pod) {
				written[i], failures[i] = d.insist(ctx, pod, deadline)
			}
			if failures[i] == nil && d.Timeout != nil && !d.DryRun {
				waiter := ready.Waiter{Client: d.Client, Timeout: time.Until(deadline), Interval: d.Interval}
				failures[i] = waiter.Gone(ctx, cluster.MustBuiltin("Pod"), pod)
			}
		})
	}
	group.Wait()

	var removed []object.Object
	var left []string
	when := ""
	for i, pod := range pods {
		if written[i] {
			removed = append(removed, pod)
		}
		if failures[i] != nil {
			left = append(left, fmt.Sprintf("%s/%s (%v)", pod.Namespace(), pod.Name(), failures[i]))
		}
		if _, timedOut := errors.AsType[*ready.Error](failures[i]); d.Timeout != nil && (timedOut || overBudget(failures[i])) {
			when = fmt.Sprintf(" within the wait_timeout of %v seconds", d.Timeout.Seconds())
		}
	}
	if len(left) > 0 {
		return removed, fmt.Errorf("Failed to drain node %s%s; it stays cordoned, and these pods are left: %s", d.Node, when, strings.Join(left, ", "))
	}
	return removed, nil
}

// isLeaving reports whether a pod's deletion has begun, and this drain would not hasten it.
func (d Drain) isLeaving(pod object.Object) bool {
	return pod.Terminating() && (d.GracePeriod == nil || *d.GracePeriod >= pod.Int("metadata", "deletionGracePeriodSeconds"))
}

// insist asks until the pod's disruption budget allows it, and reports whether the pod went on its word.
func (d Drain) insist(ctx context.Context, pod object.Object, deadline time.Time) (bool, error) {
	const shortestPause = 100 * time.Millisecond
	uncertain := false
	for retry := d.Client.Retry(); ; {
		// The client would take a budget's 429 for a busy server, and wait past the deadline.
		err := d.ask(ctx, pod, true)
		if err != nil && !overBudget(err) && !cluster.IsUncertain(err) && !isGone(err) {
			err = d.ask(ctx, pod, false)
		}
		switch {
		case err == nil:
			return true, nil
		case isGone(err):
			return uncertain, nil
		case !overBudget(err):
			if uncertain = uncertain || cluster.IsUncertain(err); !retry.Again(ctx, err) {
				return uncertain, err
			}
		case d.Timeout == nil:
			return uncertain, fmt.Errorf("%w Set delete_options.wait_timeout to keep trying", err)
		case d.DryRun:
			d.Warn(fmt.Sprintf("%s is held by a disruption budget for now; a real run would wait for it", pod.Ref()))
			return true, nil
		case !time.Now().Before(deadline) || !cluster.Sleep(ctx, min(max(d.Interval, shortestPause), time.Until(deadline))):
			return uncertain, err
		}
	}
}

func (d Drain) ask(ctx context.Context, pod object.Object, once bool) error {
	options := &metav1.DeleteOptions{GracePeriodSeconds: d.GracePeriod, Preconditions: metav1.NewUIDPreconditions(pod.UID())}
	if d.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	path, err := cluster.MustBuiltin("Pod").Path(pod.Namespace(), pod.Name())
	if err != nil {
		return err
	}
	request := cluster.Request{Method: http.MethodDelete, Path: path, About: pod.Ref().String(), DryRun: d.DryRun, Once: once}
	var body any = options
	if !d.DisableEviction {
		request.Method, request.Path = http.MethodPost, path+"/eviction"
		body = policyv1.Eviction{
			TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace(), Name: pod.Name()},
			DeleteOptions: options,
		}
	}
	if request.Body, err = json.Marshal(body); err == nil {
		_, err = d.Client.Do(ctx, request)
	}
	return err
}

func overBudget(err error) bool {
	return apierrors.IsTooManyRequests(err) && strings.Contains(err.Error(), "disruption budget")
}

// isGone also knows a pod whose name another has taken.
func isGone(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsConflict(err) && strings.Contains(err.Error(), "UID")
}
