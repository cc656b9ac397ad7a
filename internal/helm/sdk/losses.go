package sdk

import (
	"cmp"
	"context"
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

// losses finds what a deletion would take with it. A full search lists every kind, so it is made only where a
// claim or a kept object could be lost. What the user may not list cannot be looked at.
type losses struct {
	ctx         context.Context
	store       *store.Store
	ownedClaims map[string]bool // by namespace, whether a claim there has an owner
}

func (l *losses) of(live object.Object) ([]mutation.Lost, error) {
	if live.GroupKind() == object.CRD {
		return l.objectsOf(live)
	}
	if worthIt, err := l.isWorthASearch(live); !worthIt {
		return nil, err
	}
	cascade := l.store.Dependants(l.ctx, live)
	for _, unseen := range cmp.Or(cascade, &mutation.Cascade{}).Unseen {
		if !unseen.Forbidden && (unseen.Kind == "*" || unseen.Kind == object.Claim) {
			return nil, errors.New("the claims cannot be listed")
		}
	}
	return cascade.Lasting(), nil
}

func (l *losses) objectsOf(crd object.Object) ([]mutation.Lost, error) {
	served := object.ServedBy(crd)
	if len(served) == 0 {
		return nil, nil
	}
	// The version in which the objects are stored needs no conversion webhook, which may be gone.
	isStored := func(r object.Resource) bool { return object.DefinedVersion(crd, r.APIVersion).Bool("storage") }
	kind := served[max(slices.IndexFunc(served, isStored), 0)]
	lost, err := store.Collect(l.ctx, l.store, kind, cluster.Query{MetadataOnly: true, Quiet: true}, func(o object.Object) mutation.Lost {
		return mutation.Lost{Ref: kind.Ref(o.Namespace(), o.Name()), UID: o.UID(), Kept: keep.Annotated(o)}
	})
	if apierrors.IsForbidden(err) || cluster.IsNotServed(err) {
		return nil, nil
	}
	return lost, err
}

func (l *losses) isWorthASearch(live object.Object) (bool, error) {
	namespace := live.Namespace()
	_, builtin := schema.For(live.APIVersion(), live.Kind())
	switch owned, known := l.ownedClaims[namespace]; {
	case live.GroupKind() == object.Namespace || live.GroupKind() == object.Project || object.DeletesClaims(live):
		return true, nil
	case builtin || namespace == "":
		return false, nil
	case known:
		return owned, nil
	}
	claims, err := l.store.Find(l.ctx, object.MustBuiltin(object.Claim), cluster.Query{Namespace: namespace, MetadataOnly: true})
	if err != nil && !apierrors.IsForbidden(err) {
		return false, err
	}
	hasOwner := func(claim object.Object) bool { return claim.List("metadata", "ownerReferences") != nil }
	l.ownedClaims[namespace] = slices.ContainsFunc(claims, hasOwner)
	return l.ownedClaims[namespace], nil
}
