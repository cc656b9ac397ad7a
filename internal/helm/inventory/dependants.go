package inventory

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/keep"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store"
)

// DeletedAlongWith returns the objects that would be deleted along with live. A full search lists every kind, so it is
// done only if a claim or a kept object could be among them. Kinds that the user may not list cannot be checked.
func (v *Inventory) DeletedAlongWith(live object.Object) ([]mutation.Dependant, error) {
	if live.GroupKind() == object.CRD {
		return v.objectsOf(live)
	}
	if worthIt, err := v.mayOwnData(live); !worthIt {
		return nil, err
	}
	cascade := v.store.Dependants(v.ctx, live)
	for _, unlisted := range cmp.Or(cascade, &mutation.CascadedDeletions{}).UnlistedKinds {
		if !unlisted.Forbidden && (unlisted.Kind == "*" || unlisted.Kind == object.PersistentVolumeClaim) {
			return nil, errors.New("the claims cannot be listed")
		}
	}
	return cascade.NonEphemeral(), nil
}

func (v *Inventory) objectsOf(crd object.Object) ([]mutation.Dependant, error) {
	served := object.ResourcesServedBy(crd)
	if len(served) == 0 {
		return nil, nil
	}
	// The storage version is listed, because it needs no conversion webhook, which may already be gone.
	isStored := func(r object.Resource) bool { return object.VersionOfCRD(crd, r.APIVersion).Bool("storage") }
	kind := served[max(slices.IndexFunc(served, isStored), 0)]
	query := cluster.Query{MetadataOnly: true, DropWarnings: true}
	dependants, err := store.FindAndConvert(v.ctx, v.store, kind, query, func(o object.Object) mutation.Dependant {
		return mutation.Dependant{Ref: kind.RefTo(o.Namespace(), o.Name()), UID: o.UID(), HasKeepPolicy: keep.HasKeepPolicy(o)}
	})
	if apierrors.IsForbidden(err) || cluster.IsNotServed(err) {
		return nil, nil
	}
	return dependants, err
}

func (v *Inventory) mayOwnData(live object.Object) (bool, error) {
	namespace := live.Namespace()
	_, builtin := schema.TypeOfKind(live.APIVersion(), live.Kind())
	switch owned, known := v.ownedClaims[namespace]; {
	case live.GroupKind() == object.Namespace || live.GroupKind() == object.Project || object.DeletesPVCsWithStatefulSet(live):
		return true, nil
	case builtin || namespace == "":
		return false, nil
	case known:
		return owned, nil
	}
	claims, err := v.store.Find(v.ctx, object.MustBuiltinResource(object.PersistentVolumeClaim),
		cluster.Query{Namespace: namespace, MetadataOnly: true})
	if err != nil && !apierrors.IsForbidden(err) {
		return false, err
	}
	hasOwner := func(claim object.Object) bool { return claim.List("metadata", "ownerReferences") != nil }
	v.ownedClaims[namespace] = slices.ContainsFunc(claims, hasOwner)
	return v.ownedClaims[namespace], nil
}
