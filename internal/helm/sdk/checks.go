package sdk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// storedDocuments returns a revision's objects with their namespaces, and teaches the redactor its
// secrets. It fails on an API that is gone, since Helm cannot go on from there.
func (c Client) storedDocuments(ctx context.Context, rev *revision.Revision) ([]revision.Document, error) {
	revision.LearnSecrets(c.Store.Secrets, rev)
	documents, err := revision.Parse("", rev.Manifest, false)
	for _, d := range documents {
		served, err := c.Store.ResolveExactly(ctx, d.APIVersion(), d.Kind())
		if cluster.IsNotServed(err) {
			return nil, fmt.Errorf("%s: the stored manifest has it at %s, "+
				"which the cluster no longer serves (no matches for kind %q in version %[2]q), "+
				"and Helm cannot go on from there; serve that API again, or rewrite the release with the mapkubeapis plugin",
				d.Describe(), d.APIVersion(), d.Kind())
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Describe(), err)
		}
		c.Release.Place(d.Object, served.Namespaced)
	}
	return documents, err
}

// checkCRDOrder refuses an object whose kind comes only with the same manifest.
func (c Client) checkCRDOrder(ctx context.Context, documents []revision.Document) error {
	defined := revision.ServedBy(documents)
	for _, d := range documents {
		if !slices.ContainsFunc(defined, func(r object.Resource) bool { return r.APIVersion == d.APIVersion() && r.Kind == d.Kind() }) {
			continue
		}
		if _, err := c.Store.ResolveExactly(ctx, d.APIVersion(), d.Kind()); cluster.IsNotServed(err) {
			return fmt.Errorf("%s: no matches for kind %q in version %q: its CRD is among the chart's templates, and Helm needs it first; "+
				"move the CRD to crds/ or install it separately, to ensure CRDs are installed first",
				d.Describe(), d.Kind(), d.APIVersion())
		}
	}
	return nil
}

// explainOwnership puts the chart file, the owner and the way out before Helm's refusal of another's object.
func explainOwnership(s *session, err error) error {
	if !strings.Contains(err.Error(), "exists and cannot be imported") {
		return err
	}
	for _, address := range s.built {
		if !strings.Contains(err.Error(), fmt.Sprintf("%s %q in namespace %q", address.Kind, address.Name, address.Namespace)) {
			continue
		}
		live, _ := s.bridge.Read(address) // Helm has just read it.
		owner := cmp.Or(s.client.Release.OtherOwner(live), "no release")
		return fmt.Errorf("%s belongs to %s; set take_ownership: true to adopt it: %w", s.progress.describe(address.Ref), owner, err)
	}
	return err
}
