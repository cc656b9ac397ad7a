package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

const (
	minObjectsForList  = 16 // for fewer objects, concurrent GETs take one round trip, like a list
	maxPageSize        = 2000
	maxListedPerWanted = 4 // if a list has more than this many objects for each wanted object, GETs are cheaper
	concurrentReads    = 32
)

// ResourceAndRef identifies an object together with the API resource that serves it.
type ResourceAndRef struct {
	Resource object.Resource
	object.Ref
}

// IsComplete reports whether the address has all that is needed to read the object: a resource, a name and, for a
// namespaced kind, a namespace.
func (a ResourceAndRef) IsComplete() bool {
	return a.Resource.Kind != "" && a.Name != "" && (!a.Resource.Namespaced || a.Namespace != "")
}

// ReadInBulk speeds up reading many objects of one kind and namespace by listing them. The result has a key for each
// object that a list could decide, with nil for an object that does not exist. The caller must read the rest one by
// one: ReadInBulk gives up if the user may not list, or if the namespace has far more objects than were asked for.
func (s *Store) ReadInBulk(ctx context.Context, targets []ResourceAndRef) map[object.Ref]object.Object {
	groups := map[object.Ref][]ResourceAndRef{}
	for _, target := range targets {
		// CRDs are not listed, because those that the caller did not ask for can take megabytes.
		if target.IsComplete() && target.GroupKind() != object.CRD {
			key := target.Resource.RefTo(target.Namespace, "")
			groups[key] = append(groups[key], target)
		}
	}
	maps.DeleteFunc(groups, func(_ object.Ref, group []ResourceAndRef) bool { return len(group) < minObjectsForList })
	list := func(group []ResourceAndRef) (map[object.Ref]object.Object, error) { return s.listFor(ctx, group), nil }
	lists, _ := parallel.Map(slices.Collect(maps.Values(groups)), concurrentReads, list)
	settled := map[object.Ref]object.Object{}
	for _, list := range lists {
		maps.Copy(settled, list)
	}
	return settled
}

func (s *Store) listFor(ctx context.Context, group []ResourceAndRef) map[object.Ref]object.Object {
	wanted := map[string]object.Ref{}
	settled := map[object.Ref]object.Object{}
	for _, target := range group {
		wanted[target.Name] = target.Ref
	}
	query := cluster.Query{Namespace: group[0].Namespace}
	cursor := cluster.PageCursor{Limit: min(2*len(wanted), maxPageSize)}
	for budget := maxListedPerWanted * len(wanted); ; {
		page, err := s.top.Page(ctx, group[0].Resource, query, cursor)
		if err != nil {
			return settled
		}
		for _, found := range page.Items {
			if ref, isWanted := wanted[found.Name()]; isWanted {
				s.Secrets.AddFromObjects(found)
				settled[ref] = found
				// The object is being deleted, and only Get waits until it is gone.
				if s.Guard != nil && s.Guard.MustWaitForDeletion(found) {
					delete(settled, ref)
				}
				delete(wanted, found.Name())
			}
		}
		if cursor.Token = page.Continue; cursor.Token == "" {
			break
		}
		budget -= len(page.Items)
		if len(wanted) == 0 || budget <= 0 || page.Remaining > int64(maxListedPerWanted*len(wanted)) {
			return settled
		}
	}
	for _, ref := range wanted {
		settled[ref] = nil
	}
	return settled
}

// ReadAll returns the object that each reference names, or nil for an object that does not exist. If a reference's API
// version is no longer served, another version of the kind is read.
func (s *Store) ReadAll(ctx context.Context, refs []object.Ref) ([]object.Object, error) {
	targets := make([]ResourceAndRef, len(refs))
	for i, ref := range refs {
		resource, err := s.ResolveAnyVersion(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", ref, err)
		}
		targets[i] = ResourceAndRef{resource, resource.RefTo(ref.Namespace, ref.Name)}
	}
	settled := s.ReadInBulk(ctx, targets)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	found, _ := parallel.Map(targets, concurrentReads, func(target ResourceAndRef) (object.Object, error) {
		if o, known := settled[target.Ref]; known || !target.IsComplete() || !target.Resource.SupportsGet() {
			return o, nil
		}
		o, err := s.Get(ctx, target.Resource, target.Namespace, target.Name)
		if err != nil {
			cancel(fmt.Errorf("cannot read %s: %w", target.Ref, err))
		}
		return o, nil
	})
	return found, context.Cause(ctx)
}
