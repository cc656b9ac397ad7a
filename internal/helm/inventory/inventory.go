// Package inventory finds the objects that a release's revisions may have left in the cluster, and the definitions that
// were written to them.
package inventory

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Inventory finds the objects of one release. It never writes.
type Inventory struct {
	ctx     context.Context
	store   *store.Store
	release revision.Release

	parsed      map[string][]revision.Document // parsed manifests, by their text
	ownedClaims map[string]bool                // by namespace, whether any claim there has an owner reference
}

// New returns an Inventory whose requests are cancelled with ctx.
func New(ctx context.Context, s *store.Store, release revision.Release) *Inventory {
	return &Inventory{ctx: ctx, store: s, release: release, parsed: map[string][]revision.Document{}, ownedClaims: map[string]bool{}}
}

// ManifestObject is an object that appears in the manifest of one or more revisions.
type ManifestObject struct {
	store.ResourceAndRef
	Revisions revision.History    // the revisions that have it, newest first
	Documents []revision.Document // its definition in each of those revisions
}

// ManifestObjects returns the objects of the revisions whose kinds are still served, in manifest order.
func (v *Inventory) ManifestObjects(revisions ...*revision.Revision) ([]*ManifestObject, error) {
	var members []*ManifestObject
	byID := map[string]*ManifestObject{}
	for _, rev := range revisions {
		documents, err := v.ParseManifest(rev.Manifest)
		if err != nil {
			return nil, fmt.Errorf("revision %d: %w", rev.Version, err)
		}
		for _, d := range documents {
			served, err := v.servedAs(d)
			if err != nil {
				return nil, err
			}
			target := store.ResourceAndRef{Resource: served, Ref: served.RefTo(cmp.Or(d.Namespace(), v.release.Namespace), d.Name())}
			if !target.IsComplete() { // An object with a generated name cannot be found again.
				continue
			}
			m := byID[target.ID()]
			if m == nil {
				m = &ManifestObject{ResourceAndRef: target}
				byID[target.ID()] = m
				members = append(members, m)
			}
			m.Revisions = append(m.Revisions, rev)
			m.Documents = append(m.Documents, d)
		}
	}
	return members, nil
}

// ParseManifest parses a manifest and caches the result. The caller must not modify the documents.
func (v *Inventory) ParseManifest(manifest string) (documents []revision.Document, err error) {
	if documents = v.parsed[manifest]; documents == nil {
		documents, err = revision.Parse("", manifest, false)
		v.parsed[manifest] = documents
	}
	return documents, err
}
