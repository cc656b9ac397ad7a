package undo

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/revert"
)

// findPlace prepares an object that is to be made again. It returns why the object has no place any more, or "".
func (p *pass) findPlace(ctx context.Context, body object.Object) (obstacle string, _ error) {
	if _, exists := p.namespaces.Load(body.Namespace()); !exists && body.Namespace() != "" && p.store.IsPreview() {
		switch namespace, err := p.store.Get(ctx, object.MustBuiltinResource(object.Namespace), "", body.Namespace()); {
		case apierrors.IsForbidden(err): // The dry run shows whether the namespace is there.
		case err != nil:
			return "", err
		case namespace == nil || namespace.IsTerminating():
			return "its namespace is gone", nil
		}
		p.namespaces.Store(body.Namespace(), true)
	}
	missing, err := p.followOwners(ctx, body)
	if len(missing) > 0 && len(body.List("metadata", "ownerReferences")) == 0 {
		return fmt.Sprintf("its owner %s is gone", missing[0]), err
	}
	return "", err
}

// followOwners changes an object's ownerReferences in place. An owner that the runs deleted has a new UID once it has been made
// again, and the garbage collector would delete an object that refers to the old UID. A reference to an owner that is gone is
// removed, and that owner is returned.
func (p *pass) followOwners(ctx context.Context, o object.Object) (missing []object.Ref, _ error) {
	isNew := p.liveOf(revert.Object{Ref: o.Ref()}) == nil
	var kept []any
	isKept := map[string]bool{}
	for _, reference := range o.MapsAt("metadata", "ownerReferences") {
		if wasDeleted := p.deletedUIDs[reference.String("uid")]; wasDeleted || isNew {
			ref := object.Ref{APIVersion: reference.APIVersion(), Kind: reference.Kind(), Namespace: o.Namespace(),
				Name: reference.String("name")}
			switch found, err := p.store.ReadAll(ctx, []object.Ref{ref}); {
			case apierrors.IsForbidden(err) && !wasDeleted:
			case err != nil:
				return nil, err
			case found[0] == nil || !wasDeleted && found[0].UID() != reference["uid"]:
				missing = append(missing, ref)
				continue
			default:
				reference["uid"] = found[0].UID()
			}
		}
		if !isKept[reference.String("uid")] { // An operator may have adopted the object for the new owner already.
			isKept[reference.String("uid")], kept = true, append(kept, map[string]any(reference))
		}
	}
	if o.Set(slices.Clip(kept), "metadata", "ownerReferences"); len(kept) == 0 {
		o.Delete("metadata", "ownerReferences")
	}
	return missing, nil
}
