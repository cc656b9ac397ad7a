package recording

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

// CheckDoesNotTouchHistory refuses a write that would change or delete the history itself, after which the run could not be undone.
func (h History) CheckDoesNotTouchHistory(e journal.Entry) error {
	isPart := func(ref object.Ref) bool {
		isLock := ref.GroupKind() == lease.Resource.GroupKind() && ref.Name == h.Name.Name
		isRecord := ref.GroupKind() == object.Secret && strings.HasPrefix(ref.Name, "hawser.history."+h.Name.Name+".")
		return ref.Namespace == h.Name.Namespace && (isLock || isRecord)
	}
	isHolder := (e.Ref.GroupKind() == object.Namespace || e.Ref.GroupKind() == object.Project) && e.Ref.Name == h.Name.Namespace
	if isPart(e.Ref) || isHolder && e.IsDeletion {
		return &Error{History: h.Name, Err: fmt.Errorf("%s is needed to undo this run, so the run may not %s it; "+
			"keep the history in a namespace of its own", e.Ref, e.Action)}
	}
	return nil
}

// readDependants reads the objects that a write deletes along with its own object, so that an undo can make them again. It
// leaves out those that their controllers make again, and those that the user may not read. An undo names both.
func (h History) readDependants(ctx context.Context, e history.Entry) ([]object.Object, error) {
	var refs []object.Ref
	for _, dependant := range e.Cascade.NonEphemeral() {
		refs = append(refs, dependant.Ref)
	}
	found, err := h.readAllowed(ctx, refs)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, ownership.HasControllerOwner)
	deleted := found
	if e.IsDeletion {
		deleted = append(slices.Clip(found), e.Before)
	}
	more, err := h.readAllowed(ctx, companionsOf(deleted))
	return append(found, slices.DeleteFunc(more, predict.IsUntouchedDefaultServiceAccount)...), err
}

// findOrphans returns the dependants that a deletion leaves without their owner. It leaves out those that Kubernetes' own
// controllers adopt again, such as a Deployment's ReplicaSets.
func (h History) findOrphans(ctx context.Context, e history.Entry) (orphans []object.Object, _ error) {
	if !e.Orphans {
		return nil, nil
	}
	isWorkload := slices.Contains([]string{"apps", "batch"}, e.Ref.Group())
	var refs []object.Ref
	for _, dependant := range h.Store.Dependants(ctx, e.Before).NonEphemeral() {
		if len(dependant.Owners) == 0 && (!isWorkload || !dependant.CreatedByController) {
			refs = append(refs, dependant.Ref)
		}
	}
	found, err := h.readAllowed(ctx, refs)
	for _, o := range found {
		if o.IsOwnedBy(e.Before.UID()) {
			orphan := object.Object{"apiVersion": o.APIVersion(), "kind": o.Kind()}
			for _, field := range []string{"namespace", "name", "uid", "ownerReferences"} {
				orphan.Set(o.Get("metadata", field), "metadata", field)
			}
			orphans = append(orphans, orphan)
		}
	}
	return orphans, err
}

// companionsOf returns the objects that Kubernetes deletes along with the given objects, that no cascade lists, and that a user
// may have filled in: the default ServiceAccount of a namespace, and the Endpoints of a Service without a selector.
func companionsOf(deleted []object.Object) (refs []object.Ref) {
	for _, o := range deleted {
		switch {
		case o.GroupKind() == object.Namespace:
			refs = append(refs, object.MustBuiltinResource("ServiceAccount").RefTo(o.Name(), "default"))
		case o.GroupKind() == "Service" && len(o.Map("spec", "selector")) == 0:
			refs = append(refs, object.MustBuiltinResource("Endpoints").RefTo(o.Namespace(), o.Name()))
		}
	}
	return refs
}

// readAllowed returns those of the objects that exist and that the user may read.
func (h History) readAllowed(ctx context.Context, refs []object.Ref) ([]object.Object, error) {
	found, err := h.Store.ReadAll(ctx, refs)
	if apierrors.IsForbidden(err) {
		found, err = parallel.Map(refs, concurrentWrites, func(ref object.Ref) (object.Object, error) {
			one, err := h.Store.ReadAll(ctx, []object.Ref{ref})
			if apierrors.IsForbidden(err) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			return one[0], nil
		})
	}
	return slices.DeleteFunc(found, func(o object.Object) bool { return o == nil }), err
}
