package converge

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// DeletionOptions holds the options for deleting an object.
type DeletionOptions struct {
	Options metav1.DeleteOptions
	// Selected, if set, is the object that a search selected for deletion. Only the object with that UID is deleted, and
	// only if it has not moved to another prune set.
	Selected object.Object
	// RequireUnchanged makes the delete conditional on the resourceVersion that was read, so that an object that changed
	// meanwhile is checked again.
	RequireUnchanged bool
}

// ChooseWrite returns the write that deletes live, or nil if none is needed.
func (d DeletionOptions) ChooseWrite(resource object.Resource, live object.Object) *mutation.Mutation {
	if live == nil || !d.isSelected(live) {
		return nil
	}
	grace := d.Options.GracePeriodSeconds
	hastens := grace != nil && *grace < live.Int("metadata", "deletionGracePeriodSeconds")
	if live.IsTerminating() && !hastens {
		return nil
	}
	deletion := mutation.NewDelete(resource, live, d.Options)
	if d.RequireUnchanged {
		deletion.DeleteOptions.Preconditions.ResourceVersion = new(live.ResourceVersion())
	}
	return &deletion
}

func (d DeletionOptions) isSelected(live object.Object) bool {
	return d.Selected == nil || d.Selected.UID() == live.UID() &&
		d.Selected.Label(object.ApplySetPartOfLabel) == live.Label(object.ApplySetPartOfLabel)
}

// Delete deletes one object. Result.Found is set if the object existed, so that the caller can wait until it is gone.
func (w *Writer) Delete(ctx context.Context, request ObjectRequest, d DeletionOptions) (Result, error) {
	result := Result{Method: "delete"}
	worthRetrying := func(err error) bool { return store.IsWriteConflict(err) && d.Options.Preconditions == nil }
	err := w.Store.Retry(ctx, worthRetrying, func(first bool) error {
		result = Result{Method: "delete", Verb: verbRead}
		live, err := w.read(ctx, request, first)
		switch {
		case cluster.IsNotServed(err):
			return w.Store.ConfirmNotServed(ctx, request.APIVersion, request.Kind)
		case apierrors.IsForbidden(err) && request.GroupKind() == object.Project:
			return nil // OpenShift answers 403 for a project that does not exist.
		case w.Store.SkipIfSecretsForbidden(request.Ref, err):
			result.NotCompared = true
			return nil
		case err != nil || live == nil || !d.isSelected(live):
			return err
		}
		result.Verb = "delete"
		result.Found = live
		deletion := d.ChooseWrite(request.Resource, live)
		if deletion == nil {
			result.Object = live
			return nil
		}
		deletion.Position = request.Position
		entry, err := w.Store.Write(ctx, *deletion)
		if apierrors.IsNotFound(err) {
			return nil
		}
		result.Object = entry.Response
		result.Change = journal.NetChange(entry)
		return err
	})
	return result, err
}
