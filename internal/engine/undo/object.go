package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/store"
)

// objectWriter reverts one object.
type objectWriter struct {
	*pass
	object      revert.Object
	isOfRelease bool
	resource    object.Resource
}

func (w *objectWriter) revert(ctx context.Context) error {
	ref := w.object.Ref
	if _, isLeft := w.leftAlone.Load(ref.ID()); isLeft || w.spared[ref.ID()] || w.object.MustNotBeRecreated() {
		return nil
	}
	// The preview has passed, so a denial is likely to come from a policy that the undo has just deleted or changed.
	isPassing := func(err error) bool {
		return store.IsWriteConflict(err) || !w.store.IsPreview() && servertext.IsFromAdmissionPolicy(cluster.StatusOfError(err))
	}
	return w.store.Retry(ctx, isPassing, func(first bool) error {
		if !first {
			if err := w.read(ctx, []revert.Object{w.object}); err != nil {
				return err
			}
		}
		return w.attempt(ctx, w.liveOf(w.object))
	})
}

func (w *objectWriter) attempt(ctx context.Context, live object.Object) (err error) {
	ref, reversal := w.object.Ref, w.object.Revert(live)
	if err := w.noteConflicts(ref, reversal.Conflicts...); err != nil {
		return err
	}
	if reversal.IsGone {
		w.note(&w.findings.Losses, ref, "it was deleted after the run, and is not made again")
	}
	state := live
	if live == nil {
		state = reversal.Target
	}
	if state == nil {
		return nil
	}
	if w.resource, err = w.store.ResolveExactly(ctx, state.APIVersion(), state.Kind()); err != nil {
		return err
	}
	var written object.Object
	switch {
	case reversal.Target == nil:
		return w.delete(ctx, live)
	case live == nil:
		written, err = w.create(ctx, reversal.Target)
	default:
		written, err = w.update(ctx, live, reversal.Target)
	}
	if err != nil || written == nil {
		return err
	}
	return w.restoreManagers(ctx, reversal.Target, written)
}

// tolerateRejection handles the error with which an object's reversal has ended. If the preview finds that the server no longer
// accepts the earlier state, that is one more thing that cannot come back, and the rest of the undo goes on.
func (w *objectWriter) tolerateRejection(ctx context.Context, err error) error {
	ref := w.object.Ref
	_, isNeverRecreated := errors.AsType[*converge.RecreateRefusedError](err)
	switch _, hasTried := w.newAddresses.Load(ref.ID()); {
	case !w.store.IsPreview():
		return err
	case servertext.IsPortOrIPInUse(err) && w.liveOf(w.object) == nil && !hasTried:
		w.newAddresses.Store(ref.ID(), true)
		if err = w.revert(ctx); err == nil {
			w.note(&w.findings.Losses, ref, "its cluster IP and node ports, because another Service has one of them now")
		}
		return w.tolerateRejection(ctx, err)
	case cluster.IsNotServed(err):
		w.leaveAlone(ref, fmt.Sprintf("the cluster no longer serves its kind in %s", ref.APIVersion))
	case apierrors.IsInvalid(err) || servertext.IsFromAdmissionPolicy(cluster.StatusOfError(err)) || isNeverRecreated:
		w.leaveAlone(ref, "the server refuses to take it back: "+w.describeRejection(err))
	default:
		return err
	}
	return nil
}

// describeRejection returns the server's reason, unless it could quote a value that the task has hidden.
func (w *objectWriter) describeRejection(err error) string {
	hides := func(e history.Entry) bool { return e.Source.NoLog || len(e.Source.HiddenFields) > 0 }
	if slices.ContainsFunc(w.object.Entries, hides) {
		return "the reason is hidden by no_log or hidden_fields"
	}
	return err.Error()
}

func (w *objectWriter) options(target object.Object) mutation.Options {
	return mutation.Options{FieldManager: w.object.FieldManager(target)}
}

func (w *objectWriter) write(ctx context.Context, m mutation.Mutation) (journal.Entry, error) {
	m.Position, m.IsHelmWrite = w.positions[m.Ref.ID()], w.isOfRelease
	m.IsBookkeeping = m.IsBookkeeping || !slices.ContainsFunc(w.object.Entries, func(e history.Entry) bool { return !e.IsBookkeeping })
	return w.store.Write(ctx, m)
}

func (w *objectWriter) delete(ctx context.Context, live object.Object) error {
	if !live.IsTerminating() {
		background := metav1.DeletePropagationBackground // By default, the pods of a Job would be left running.
		e, err := w.write(ctx, mutation.NewDelete(w.resource, live, metav1.DeleteOptions{PropagationPolicy: &background}))
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil || !e.Response.IsTerminating() {
			return err
		}
	} else {
		w.note(&w.findings.StillBeingDeleted, live.Ref(), "its deletion has begun"+heldBy(live))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lingering = append(w.lingering, live)
	return nil
}

// create makes a deleted object again. It returns nil if that is not possible.
func (w *objectWriter) create(ctx context.Context, target object.Object) (object.Object, error) {
	body := revert.BodyForCreation(target)
	if _, needsAddresses := w.newAddresses.Load(w.object.Ref.ID()); needsAddresses {
		body = revert.WithoutAssignedAddresses(body)
	}
	obstacle, err := w.findPlace(ctx, body)
	if obstacle != "" {
		w.leaveAlone(w.object.Ref, "it cannot be made again, because "+obstacle)
	}
	if obstacle != "" || err != nil {
		return nil, err
	}
	e, err := w.write(ctx, mutation.NewCreate(w.resource, body, w.options(target)))
	if err == nil && body.GroupKind() == object.CRD {
		err = wait.UntilCRDServed(ctx, w.store, e.Response, w.Timeout)
	}
	return e.Response, err
}

// update edits a live object back. It returns the object as it is afterwards.
func (w *objectWriter) update(ctx context.Context, live, target object.Object) (_ object.Object, err error) {
	wanted := target.Copy()
	if target.UID() != live.UID() {
		if wanted, err = revert.WithContentOfDeleted(target, live); err != nil {
			return nil, err
		}
	}
	if _, err := w.followOwners(ctx, wanted); err != nil {
		return nil, err
	}
	w.note(&w.findings.Losses, w.object.Ref, revert.KeepIrreversibleFields(wanted, live)...)
	w.spareClaims(ctx, live, wanted, target)
	status := wanted["status"]
	writesStatus := slices.ContainsFunc(w.object.Entries, func(e history.Entry) bool { return e.Subresource == "status" })
	if writesStatus && live["status"] != nil {
		wanted["status"] = mutation.WithoutServerNulls(live)["status"]
	}
	written, err := w.patch(ctx, live, wanted, w.options(target))
	if servertext.IsImmutableFieldError(err) {
		return w.recreate(ctx, live, target)
	} else if err != nil || !writesStatus {
		return written, err
	}
	wanted = written.Copy()
	wanted["status"] = status
	return w.patch(ctx, written, wanted, mutation.Options{Subresource: "status"})
}

func (w *objectWriter) patch(ctx context.Context, live, wanted object.Object, options mutation.Options) (object.Object, error) {
	m := mutation.NewPatchFromDiff(w.resource, live, wanted, live.ResourceVersion(), options)
	if changesNothing(m) {
		return live, nil
	}
	e, err := w.write(ctx, m)
	return e.Response, err
}

func changesNothing(m mutation.Mutation) bool {
	live, target := mutation.WithoutServerNulls(m.Live).Copy(), mutation.WithoutServerNulls(m.Target).Copy()
	live.DropServerMetadata()
	target.DropServerMetadata()
	return object.Equal(live, target)
}

// recreate deletes an object and creates it again, because a field that must go back is immutable.
func (w *objectWriter) recreate(ctx context.Context, live, target object.Object) (object.Object, error) {
	body := revert.BodyForCreation(target)
	if _, err := w.followOwners(ctx, body); err != nil {
		return nil, err
	}
	writer := &converge.Writer{WriteMode: converge.WriteMode{Force: true, Recreate: true}, Store: w.store, Warn: w.store.Warn,
		Write: w.write}
	result, err := writer.Converge(ctx, converge.ObjectRequest{
		ResourceAndRef: store.ResourceAndRef{Resource: w.resource, Ref: live.Ref()},
		Definition:     body, Prefetched: &converge.ReadResult{Object: live},
	})
	return result.Object, err
}

// restoreManagers gives the fields of a reverted object their earlier managers. That takes a write of its own, because the
// server credits each field that a write changes to the writer.
func (w *objectWriter) restoreManagers(ctx context.Context, target, written object.Object) error {
	managers := revert.ManagersToRestore(target, written)
	if managers == nil || w.store.IsPreview() {
		return nil
	}
	patch := object.Object{"metadata": map[string]any{"uid": written.UID(), "managedFields": managers}}
	m := mutation.NewPatch(w.resource, written, types.MergePatchType, patch, mutation.Options{})
	m.IsBookkeeping = true
	_, err := w.write(ctx, m)
	return err
}
