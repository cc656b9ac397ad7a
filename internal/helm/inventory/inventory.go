// Package inventory finds the objects that the revisions of a release may have left in a cluster, and what was written to them.
package inventory

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Inventory finds the objects of one release. It only reads.
type Inventory struct {
	ctx     context.Context
	store   *store.Store
	release revision.Release

	parsed      map[string][]revision.Document // by the text of a manifest
	ownedClaims map[string]bool                // by namespace, whether a claim there has an owner
}

// New returns an Inventory whose requests end with ctx.
func New(ctx context.Context, s *store.Store, release revision.Release) *Inventory {
	return &Inventory{ctx: ctx, store: s, release: release, parsed: map[string][]revision.Document{}, ownedClaims: map[string]bool{}}
}

// Member is an object that the manifests of some revisions list.
type Member struct {
	store.Address
	Revisions revision.History    // those that list it, the newest first
	Documents []revision.Document // as they have it
}

// Members returns the objects of some revisions that can still exist, in the order of the manifests.
func (v *Inventory) Members(revisions ...*revision.Revision) ([]*Member, error) {
	var members []*Member
	byID := map[string]*Member{}
	for _, rev := range revisions {
		documents, err := v.Parse(rev.Manifest)
		if err != nil {
			return nil, fmt.Errorf("revision %d: %w", rev.Version, err)
		}
		for _, d := range documents {
			served, err := v.servedAs(d)
			if err != nil {
				return nil, err
			}
			address := store.Address{Resource: served, Ref: served.Ref(cmp.Or(d.Namespace(), v.release.Namespace), d.Name())}
			if !address.Complete() { // An object that the server named cannot be found again.
				continue
			}
			m := byID[address.ID()]
			if m == nil {
				m = &Member{Address: address}
				byID[address.ID()] = m
				members = append(members, m)
			}
			m.Revisions = append(m.Revisions, rev)
			m.Documents = append(m.Documents, d)
		}
	}
	return members, nil
}

// Parse reads each manifest once. The caller must not change the documents.
func (v *Inventory) Parse(manifest string) (documents []revision.Document, err error) {
	if documents = v.parsed[manifest]; documents == nil {
		documents, err = revision.Parse("", manifest, false)
		v.parsed[manifest] = documents
	}
	return documents, err
}
