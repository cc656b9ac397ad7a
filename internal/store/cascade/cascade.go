// Package cascade finds the other objects that a write deletes: the contents of a namespace, the custom resources of a
// CRD, dependants at any depth, the PersistentVolumeClaims of StatefulSet replicas that are scaled away, and an object
// that the garbage collector deletes after an update.
package cascade

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// Finder finds the objects that one Store's writes delete indirectly. It is safe for concurrent use.
type Finder struct {
	cluster preview.Cluster
	// alwaysFresh makes each search list the cluster again, which the guard needs. Otherwise the lists are cached until
	// ClearCache is called.
	alwaysFresh bool

	mu     sync.Mutex
	graphs map[scope]*cachedGraph
	// sharedSince is set during ShareLists. Lists that were read after it count as fresh.
	sharedSince time.Time
	deleting    map[string]bool // the UIDs of the objects that this Store has deleted or is about to delete
}

// NewFinder returns a Finder that reads from a cluster or a preview. Pods that a preview only assumes to exist are
// ignored, since deleting them loses nothing.
func NewFinder(c preview.Cluster, alwaysFresh bool) *Finder {
	if layer, isPreview := c.(*preview.Layer); isPreview {
		c = layer.WithoutAssumedObjects()
	}
	return &Finder{cluster: c, alwaysFresh: alwaysFresh, graphs: map[scope]*cachedGraph{}, deleting: map[string]bool{}}
}

// Find returns the other objects that a write deletes, or nil if there are none. Later searches treat those objects as
// gone, so an object with two owners is reported when its second owner is deleted. If the write then fails, the caller
// must call retract.
func (f *Finder) Find(ctx context.Context, m mutation.Mutation) (_ *mutation.CascadedDeletions, retract func()) {
	switch {
	case m.IsBookkeeping:
		return nil, func() {}
	case !m.IsDeletion():
		return f.ofUpdate(ctx, m), func() {}
	}
	var s *ownerGraph
	if m.DeletesDependants() || isNamespaceOrCRD(m.Ref) {
		s = f.ownerGraph(ctx, m.Live)
	}
	exists := f.ownerLookup(ctx, s)
	f.mu.Lock()
	defer f.mu.Unlock()
	found := s.cascade(m.Live, m.DeletesDependants(), f.deleting, exists)
	var marked []string
	if found != nil {
		for _, dependant := range found.Deleted {
			marked = append(marked, dependant.UID)
		}
	}
	if !f.deleting[m.Live.UID()] {
		marked = append(marked, m.Live.UID())
	}
	for _, uid := range marked {
		f.deleting[uid] = true
	}
	return found, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, uid := range marked {
			delete(f.deleting, uid)
		}
	}
}

// Dependants returns every object that owner owns, directly or indirectly, including objects that have other owners
// too. It is for a caller that is deciding whether to delete owner.
func (f *Finder) Dependants(ctx context.Context, owner object.Object) *mutation.CascadedDeletions {
	f.mu.Lock()
	deleting := maps.Clone(f.deleting)
	f.mu.Unlock()
	return f.ownerGraph(ctx, owner).cascade(owner, true, deleting, func(ownerReference) bool { return false })
}

// ClearCache clears the cached lists. Call it after a write that may have added a dependant.
func (f *Finder) ClearCache() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.graphs)
}

// ShareLists lets all searches use the lists that the next search reads, until end is called.
func (f *Finder) ShareLists() (end func()) {
	set := func(since time.Time) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.sharedSince = since
	}
	set(time.Now())
	return func() { set(time.Time{}) }
}

// ownerLookup returns a function that reports whether an owner exists. An owner that was not listed is read by name. If
// that read fails, the owner counts as gone, so that the report warns about its dependant.
func (f *Finder) ownerLookup(ctx context.Context, s *ownerGraph) func(ownerReference) bool {
	return func(owner ownerReference) bool {
		if listed, isListed := s.byUID[owner.uid]; isListed {
			return !listed.terminating
		}
		live, _ := f.readOwner(ctx, owner)
		return live.UID() == owner.uid && !live.IsTerminating()
	}
}

func (f *Finder) readOwner(ctx context.Context, owner ownerReference) (object.Object, error) {
	resource, err := f.cluster.Resolve(ctx, owner.APIVersion, owner.Kind)
	if err != nil {
		return nil, err
	}
	ref := resource.RefTo(owner.Namespace, owner.Name)
	return f.cluster.Get(ctx, resource, cluster.Query{Namespace: ref.Namespace, Name: ref.Name, MetadataOnly: true})
}

func isNamespaceOrCRD(ref object.Ref) bool {
	return slices.Contains([]string{object.Namespace, object.Project, object.CRD}, ref.GroupKind())
}
