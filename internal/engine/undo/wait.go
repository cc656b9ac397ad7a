package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/revert"
)

// collectionDelay is how long the garbage collector gets to start deleting a dependant. One that is still there then has
// survived, for example because it had gained another owner.
const collectionDelay = 10 * time.Second

// awaitRunsDeletions waits until the objects that the runs deleted are gone, since their names are taken until then. An object
// that outlasts the timeout cannot come back yet. Only the preview waits.
func (p *pass) awaitRunsDeletions(ctx context.Context, all []revert.Object) error {
	if !p.store.IsPreview() {
		return nil
	}
	const pause = 250 * time.Millisecond
	began, isAnnounced := time.Now(), false
	for {
		all = slices.DeleteFunc(slices.Clone(all), func(o revert.Object) bool { return !isGoing(o, p.liveOf(o), time.Since(began)) })
		if len(all) == 0 {
			return nil
		}
		if time.Since(began) >= p.Timeout {
			break
		}
		if !isAnnounced && p.OnWait != nil && time.Since(began) > 2*time.Second {
			p.OnWait(fmt.Sprintf("%s, which the run deleted, is not gone yet", all[0].Ref))
			isAnnounced = true
		}
		if !cluster.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
		if err := p.read(ctx, all); err != nil {
			return err
		}
	}
	for _, o := range all {
		if live := p.liveOf(o); live.IsTerminating() {
			p.leaveAlone(o.Ref, fmt.Sprintf("it is still being deleted%s; once it is gone, undo the run again by its number", heldBy(live)))
		}
	}
	return nil
}

// isGoing reports whether an object that must be made again is still on its way out.
func isGoing(o revert.Object, live object.Object, waited time.Duration) bool {
	if live == nil || o.Entries[0].Creates() || o.MustNotBeRecreated() || live.GroupKind() == "Pod" && ownership.HasControllerOwner(live) {
		return false
	}
	return slices.ContainsFunc(o.Entries, func(e history.Entry) bool {
		return e.IsDeletion && e.Before.UID() == live.UID() && !e.Before.IsTerminating() &&
			(live.IsTerminating() || waited < collectionDelay && (e.Outcome == journal.Written || e.IsCascaded))
	})
}

func heldBy(live object.Object) string {
	var names []string
	for _, finalizer := range live.List("metadata", "finalizers") {
		names = append(names, fmt.Sprint(finalizer))
	}
	if len(names) == 0 {
		return ""
	}
	return ", and held by " + strings.Join(names, " and ")
}

func isCustomResource(o object.Object) bool { return !cluster.IsBuiltinGroup(o.Ref().Group()) }

// awaitOwnDeletions waits until some of the objects that this pass has deleted are gone.
func (p *pass) awaitOwnDeletions(ctx context.Context, which func(object.Object) bool) error {
	deadline := time.Now().Add(p.Timeout)
	var later []object.Object
	for _, live := range p.lingering {
		if !which(live) || p.store.IsPreview() {
			later = append(later, live)
			continue
		}
		resource, err := p.store.Resolve(ctx, live.APIVersion(), live.Kind())
		if err == nil {
			waiter := wait.Waiter{Store: p.store, Timeout: max(time.Until(deadline), time.Second), Interval: time.Second}
			err = waiter.UntilDeleted(ctx, resource, live)
		}
		if _, timedOut := errors.AsType[*wait.Error](err); timedOut {
			return fmt.Errorf("%s was deleted, but %w; once it is gone, run the undo again", live.Ref(), err)
		} else if err != nil && !cluster.IsNotServed(err) {
			return fmt.Errorf("%s: %w", live.Ref(), err)
		}
	}
	p.lingering = later
	return nil
}
