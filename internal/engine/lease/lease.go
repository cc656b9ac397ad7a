// Package lease is a lock that is held through a Kubernetes Lease, and that expires by itself if its holder is killed.
package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

const (
	// Duration is how long a Lease stays held after its last renewal.
	Duration = 45 * time.Second
	// RenewInterval is how often a holder renews its Lease.
	RenewInterval = 10 * time.Second
	pollInterval  = 500 * time.Millisecond
)

// Resource is the API resource of Leases.
var Resource = object.MustBuiltinResource("Lease")

// Lock is one holder's view of a Lease. Several processes may use the same Holder. It is safe for concurrent use.
type Lock struct {
	Store           *store.Store
	Namespace, Name string
	Holder          string
	// ClockOffset is how far the API server's clock is ahead of this machine's. All times in the Lease are by the server's
	// clock, so a machine with a wrong clock can neither take a held lock nor keep an expired one.
	ClockOffset time.Duration
}

// HeldError means that somebody else holds the lock.
type HeldError struct {
	Lease, Holder string
	Since         time.Time
}

func (e *HeldError) Error() string {
	since := ""
	if !e.Since.IsZero() {
		since = " since " + e.Since.UTC().Format("2006-01-02 15:04:05 MST")
	}
	return fmt.Sprintf("the lock %s is held by %s%s", e.Lease, e.Holder, since)
}

// LostError means that the lock was held, and has since been taken, released or deleted by somebody else.
type LostError struct{ Lease, Holder string }

func (e *LostError) Error() string {
	if e.Holder == "" {
		return fmt.Sprintf("this run has lost the lock %s, so it writes nothing more", e.Lease)
	}
	return fmt.Sprintf("this run has lost the lock %s to %s, so it writes nothing more", e.Lease, e.Holder)
}

func (l Lock) String() string { return l.Namespace + "/" + l.Name }

func (l Lock) now() time.Time { return time.Now().Add(l.ClockOffset) }

func (l Lock) timestamp() string { return l.now().UTC().Format(metav1.RFC3339Micro) }

func holderOf(lease object.Object) string { return lease.String("spec", "holderIdentity") }

func timeIn(lease object.Object, field string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, lease.String("spec", field)) // A missing time counts as long ago.
	return parsed
}

// HolderAt returns who holds a Lease at a time, or "" if it is free or has expired. lease may be nil.
func HolderAt(lease object.Object, now time.Time) string {
	duration := time.Duration(lease.Int("spec", "leaseDurationSeconds")) * time.Second
	if now.After(timeIn(lease, "renewTime").Add(duration)) {
		return ""
	}
	return holderOf(lease)
}

// Acquire takes the lock, unless Holder already has it. If somebody else holds it, Acquire calls onWait once, and waits for
// up to patience before it returns a [*HeldError].
func (l Lock) Acquire(ctx context.Context, patience time.Duration, onWait func(*HeldError)) error {
	for deadline, first := time.Now().Add(patience), true; ; first = false {
		err := l.Store.Retry(ctx, store.IsWriteConflict, func(bool) error { return l.tryToAcquire(ctx) })
		held, isHeld := errors.AsType[*HeldError](err)
		if !isHeld || !time.Now().Before(deadline) {
			return err
		}
		if first {
			onWait(held)
		}
		if !cluster.Sleep(ctx, min(pollInterval, time.Until(deadline))) {
			return context.Cause(ctx)
		}
	}
}

func (l Lock) tryToAcquire(ctx context.Context) error {
	live, err := l.Store.Get(ctx, Resource, l.Namespace, l.Name)
	switch {
	case err != nil:
		return err
	case holderOf(live) == l.Holder:
		return l.Renew(ctx)
	case HolderAt(live, l.now()) != "":
		return &HeldError{l.String(), holderOf(live), timeIn(live, "acquireTime")}
	}
	wanted := l.placeholder()
	if live != nil {
		wanted = live.Copy()
	}
	wanted["spec"] = map[string]any{
		"holderIdentity": l.Holder, "leaseDurationSeconds": int64(Duration / time.Second),
		"acquireTime": l.timestamp(), "renewTime": l.timestamp(),
	}
	m := mutation.NewCreate(Resource, wanted, mutation.Options{})
	if live != nil {
		m = mutation.NewPatchFromDiff(Resource, live, wanted, live.ResourceVersion(), mutation.Options{})
	}
	written, err := l.write(ctx, m)
	if err == nil && holderOf(written) != l.Holder { // The answer was lost, and the Lease that was read back is a rival's.
		err = cluster.NewAlreadyExistsError(Resource, l.Name)
	}
	return err
}

// Renew extends the lock, which also proves that Holder still has it. Otherwise it returns a [*LostError].
func (l Lock) Renew(ctx context.Context) error {
	for {
		began := time.Now()
		// A renewal that was retried for long has written an old time, so the lock could expire just after it.
		if err := l.patchIfHeld(ctx, "/spec/renewTime", l.timestamp()); err != nil || time.Since(began) < RenewInterval {
			return err
		}
	}
}

// Release frees the lock. It does nothing if Holder no longer has it.
func (l Lock) Release(ctx context.Context) error {
	err := l.patchIfHeld(ctx, "/spec/holderIdentity", "")
	if _, isLost := errors.AsType[*LostError](err); isLost {
		return nil
	}
	return err
}

// KeepRenewed renews the lock in the background until stop is called. It ignores failures, because a holder must call
// Renew before each write anyway.
func (l Lock) KeepRenewed(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for cluster.Sleep(ctx, RenewInterval) {
			_ = l.Renew(ctx)
		}
	}()
	return stop
}

// patchIfHeld sets one field of the Lease, in a patch that the server refuses unless Holder has the lock.
func (l Lock) patchIfHeld(ctx context.Context, pointer, value string) error {
	patch := []map[string]any{
		{"op": "test", "path": "/spec/holderIdentity", "value": l.Holder},
		{"op": "add", "path": pointer, "value": value},
	}
	_, err := l.write(ctx, mutation.NewPatch(Resource, l.placeholder(), types.JSONPatchType, patch, mutation.Options{}))
	if !apierrors.IsInvalid(err) && !apierrors.IsNotFound(err) {
		return err
	}
	if live, unread := l.Store.Get(ctx, Resource, l.Namespace, l.Name); unread == nil && holderOf(live) != l.Holder {
		return &LostError{l.String(), holderOf(live)}
	}
	return err
}

func (l Lock) write(ctx context.Context, m mutation.Mutation) (object.Object, error) {
	m.IsBookkeeping = true
	e, err := l.Store.Write(ctx, m)
	return e.Response, err
}

func (l Lock) placeholder() object.Object {
	metadata := map[string]any{"namespace": l.Namespace, "name": l.Name}
	return object.Object{"apiVersion": Resource.APIVersion, "kind": Resource.Kind, "metadata": metadata}
}
