package reconcile

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// remove deletes one object, always with its UID as a precondition, so that neither a retry nor a
// race can take a successor of the same name.
func (r *run) remove(ctx context.Context, it *item) {
	it.Method = "delete"
	if it.Ref.Name == "" || it.previous != nil && it.previous.Err == nil {
		return
	}
	if it.resource.Namespaced && it.Ref.Namespace == "" {
		r.Warn(fmt.Sprintf("%s was not deleted: it is a namespaced kind and no namespace was given", it.target.Source.Describe(it.Ref)))
		return
	}
	retry := r.client.Retry()
	for fresh := false; ; fresh = true {
		verb := "retrieve requested"
		live, err := r.read(ctx, it, fresh)
		if cluster.IsNotServed(err) {
			err = r.client.ConfirmUnserved(ctx, it.Ref.APIVersion, it.Ref.Kind)
		} else if apierrors.IsForbidden(err) && it.Ref.GroupKind() == openShiftProject {
			err = nil // OpenShift says so of a project that does not exist.
		} else if err == nil {
			verb, err = "delete", r.deleteOnce(ctx, it, live)
		}
		if err == nil {
			return
		}
		if cluster.IsUncertain(err) && it.attempt == nil {
			it.attempt = &attempt{before: live}
		}
		if apierrors.IsConflict(err) && r.Delete.Preconditions != nil || !retry.Again(ctx, err) {
			r.fail(it, verb, r.accountForDeletion(ctx, it, err))
			return
		}
	}
}

func (r *run) deleteOnce(ctx context.Context, it *item, live object.Object) error {
	if it.attempt != nil && isGone(it.attempt.before, live) {
		r.deleted(it, it.attempt.before, live)
		return nil
	}
	if found := it.target.Found; live == nil || found != nil && (found.UID() != live.UID() || found.Label(object.PartOfSet) != live.Label(object.PartOfSet)) {
		return nil
	}
	grace := r.Delete.GracePeriodSeconds
	if live.Terminating() && (grace == nil || *grace >= live.Int("metadata", "deletionGracePeriodSeconds")) {
		it.Object, it.awaited = live, live
		return nil
	}
	options := *r.Delete.DeepCopy()
	if options.Preconditions == nil {
		options.Preconditions = &metav1.Preconditions{}
	}
	if uid := types.UID(live.UID()); options.Preconditions.UID == nil && uid != "" {
		options.Preconditions.UID = &uid
	}
	if r.set != nil { // Another set may be claiming it at this moment.
		options.Preconditions.ResourceVersion = new(live.ResourceVersion())
		options.PropagationPolicy = new(metav1.DeletePropagationBackground)
	}
	answer, err := r.client.Delete(ctx, it.resource, it.Ref, options, r.DryRun)
	if err == nil {
		r.deleted(it, live, answer)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func isGone(before, now object.Object) bool {
	return now == nil || now.UID() != before.UID() || now.Terminating() && !before.Terminating()
}

func (r *run) deleted(it *item, live, answer object.Object) {
	described := r.View.Change(live, nil)
	it.Change, it.Object, it.awaited = &described, answer, live
	if it.Ref.GroupKind() == object.CRD && !r.DryRun {
		r.client.Forget()
	}
}

func (r *run) accountForDeletion(ctx context.Context, it *item, cause error) error {
	if it.attempt == nil {
		return cause
	}
	now, err := r.peek(ctx, it)
	if err == nil && !isGone(it.attempt.before, now) {
		return cause
	}
	r.deleted(it, it.attempt.before, nil)
	if err == nil {
		return cause
	}
	it.Change.Notes = append(it.Change.Notes, noteUncertain)
	return fmt.Errorf("%w; %s", cause, noteUncertain)
}
