package crds

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Upgrade applies CRDs and waits until they are served. It first dry-runs all of them, and writes none if any is
// rejected.
func Upgrade(ctx context.Context, s *store.Store, r revision.Release, stale []ChartAndLiveCRD, patience time.Duration) (changed bool,
	err error) {
	writes := make([]mutation.Mutation, len(stale))
	for i, crd := range stale {
		if writes[i], err = upgradeOf(r, crd); err != nil {
			return false, err
		}
		if _, err = s.DryRun(ctx, writes[i]); err != nil {
			return false, fmt.Errorf("%s: %w", writes[i].Ref, err)
		}
	}
	for _, m := range writes {
		entry, err := s.Write(ctx, m)
		changed = changed || journal.NetChange(entry) != nil
		if err == nil {
			err = wait.UntilCRDServed(ctx, s, entry.Response, patience)
		}
		if err != nil {
			return changed, fmt.Errorf("%s: %w", m.Ref, err)
		}
	}
	return changed, nil
}

// upgradeOf returns the write that applies a CRD. It fails if the chart drops a stored version, or if
// another release owns the CRD.
func upgradeOf(r revision.Release, crd ChartAndLiveCRD) (m mutation.Mutation, err error) {
	for _, stored := range crd.Live.List("status", "storedVersions") {
		isStored := func(version object.Object) bool { return version["name"] == stored }
		if !slices.ContainsFunc(crd.Wanted.MapsAt("spec", "versions"), isStored) {
			return m, fmt.Errorf("%s: the chart drops the version %v, in which objects may still be stored, so nothing was written; "+
				"migrate them, and remove it from the CRD's status.storedVersions", crd.Wanted.Ref(), stored)
		}
	}
	if other := r.DescribeOtherOwner(crd.Live); other != "" {
		return m, fmt.Errorf("%s belongs to %s, so nothing was written; upgrade it there, and set skip_crds: true here",
			crd.Wanted.Ref(), other)
	}
	body := crd.Wanted.Copy()
	body.DropServerMetadata()
	r.SetObjectNamespace(body, false)
	delete(body, "status")
	if authority := (object.Path{"spec", "conversion", "webhook", "clientConfig", "caBundle"}); crd.Live.Get(authority...) != nil {
		body.Delete(authority...) // The live caBundle was injected by a controller, and must be kept.
	}
	options := mutation.Options{FieldManager: object.HelmFieldManager, ForceConflicts: true,
		ReportDetails: mutation.ReportDetails{IsHelmWrite: true}}
	return mutation.NewApply(object.MustBuiltinResource("CustomResourceDefinition"), crd.Live, body, options), nil
}
