// Package cascade finds what a write destroys beside its own object: the contents of a namespace or a
// CRD, dependants at any depth and of any kind, the claims of replicas that are scaled away, and an
// object that an update leaves to the garbage collector.
package cascade

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

// Finder finds the cascades of one Store's writes. It is safe for concurrent use.
type Finder struct {
	cluster preview.Cluster
	// alwaysFresh makes each search list the cluster again, as a guard needs. Otherwise a listing lasts until Forget.
	alwaysFresh bool

	mu       sync.Mutex
	surveys  map[scope]*surveys
	deleting map[string]bool // the UIDs that this Store's writes have destroyed, or are about to
}

// NewFinder returns a Finder that reads from a cluster. The pods that a preview assumes are not there to be lost.
func NewFinder(c preview.Cluster, alwaysFresh bool) *Finder {
	if layer, isPreview := c.(*preview.Layer); isPreview {
		c = layer.WithoutAssumptions()
	}
	return &Finder{cluster: c, alwaysFresh: alwaysFresh, surveys: map[scope]*surveys{}, deleting: map[string]bool{}}
}

// Find returns what a write destroys, or nil. Later searches take that as gone, so that an object with
// two owners is found when the second is deleted. A caller whose write then fails calls retract.
func (f *Finder) Find(ctx context.Context, m mutation.Mutation) (_ *mutation.Cascade, retract func()) {
	switch {
	case m.Record:
		return nil, func() {}
	case !m.Removes():
		return f.ofUpdate(ctx, m), func() {}
	}
	var s *survey
	if m.Cascades() || holdsObjects(m.Ref) {
		s = f.survey(ctx, m.Live)
	}
	exists := f.ownerLookup(ctx, s)
	f.mu.Lock()
	defer f.mu.Unlock()
	found := s.cascade(m.Live, m.Cascades(), f.deleting, exists)
	var marked []string
	if found != nil {
		for _, lost := range found.Lost {
			marked = append(marked, lost.UID)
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

// Dependants returns all that an object owns at any depth, also what has another owner as well.
// It is for a writer that is deciding whether to delete the object.
func (f *Finder) Dependants(ctx context.Context, owner object.Object) *mutation.Cascade {
	f.mu.Lock()
	deleting := maps.Clone(f.deleting)
	f.mu.Unlock()
	return f.survey(ctx, owner).cascade(owner, true, deleting, func(ownerReference) bool { return false })
}

// Forget drops the listings, as is needed after a write that may have added a dependant.
func (f *Finder) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.surveys)
}

// ownerLookup returns a test of whether an owner exists. An owner that the survey did not cover is read.
// One that cannot be read is taken to be gone, so that its dependant is named.
func (f *Finder) ownerLookup(ctx context.Context, s *survey) func(ownerReference) bool {
	return func(owner ownerReference) bool {
		if listed, isListed := s.byUID[owner.uid]; isListed {
			return !listed.terminating
		}
		live, _ := f.readOwner(ctx, owner)
		return live.UID() == owner.uid && !live.Terminating()
	}
}

func (f *Finder) readOwner(ctx context.Context, owner ownerReference) (object.Object, error) {
	resource, err := f.cluster.Resolve(ctx, owner.APIVersion, owner.Kind)
	if err != nil {
		return nil, err
	}
	ref := resource.Ref(owner.Namespace, owner.Name)
	return f.cluster.Get(ctx, resource, cluster.Query{Namespace: ref.Namespace, Name: ref.Name, MetadataOnly: true})
}

func holdsObjects(ref object.Ref) bool {
	return slices.Contains([]string{object.Namespace, object.Project, object.CRD}, ref.GroupKind())
}
