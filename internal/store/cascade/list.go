package cascade

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

const concurrentLists = 16

// scope is the part of the cluster in which an owner's dependants can be. In Kubernetes, a namespaced object can own
// only objects in its namespace, and a cluster-scoped object can own objects anywhere.
type scope struct {
	namespace  string
	everywhere bool // all namespaces; if the user may not list them all, the namespace above is listed instead
}

func scopeOf(owner object.Object) scope {
	if kind := owner.GroupKind(); kind == object.Namespace || kind == object.Project {
		return scope{owner.Name(), true}
	}
	return scope{owner.Namespace(), owner.Namespace() == ""}
}

// cachedGraph holds the latest ownership graph of one scope, so that concurrent deletions share a single set of list
// requests.
type cachedGraph struct {
	sync.Mutex
	latest *ownerGraph
	began  time.Time
}

func (f *Finder) ownerGraph(ctx context.Context, owner object.Object) *ownerGraph {
	where := scopeOf(owner)
	f.mu.Lock()
	asked := cmp.Or(f.sharedSince, time.Now())
	if f.graphs[where] == nil {
		f.graphs[where] = &cachedGraph{}
	}
	shared := f.graphs[where]
	f.mu.Unlock()

	shared.Lock()
	defer shared.Unlock()
	if shared.latest == nil || f.alwaysFresh && shared.began.Before(asked) {
		shared.began = time.Now()
		shared.latest = f.listEverything(ctx, where)
	}
	return shared.latest
}

// listing is the result of listing one kind: the objects found, or why they could not be listed.
type listing struct {
	items    []*node
	unlisted []mutation.UnlistedKind
}

func (f *Finder) listEverything(ctx context.Context, where scope) *ownerGraph {
	catalog, err := f.cluster.DiscoverAPIs(ctx)
	if err != nil {
		return newOwnerGraph(nil, []mutation.UnlistedKind{{Kind: "*", Forbidden: apierrors.IsForbidden(err)}})
	}
	lists, _ := parallel.Map(deletableResources(catalog, where), concurrentLists, func(resource object.Resource) (listing, error) {
		return f.listKind(ctx, resource, where), nil
	})
	var all listing
	for _, one := range lists {
		all.items = append(all.items, one.items...)
		all.unlisted = append(all.unlisted, one.unlisted...)
	}
	for _, it := range all.items {
		all.items = f.withPredictedClaims(ctx, all.items, it.Ref)
	}
	for _, apiVersion := range catalog.Unavailable {
		all.unlisted = append(all.unlisted, mutation.UnlistedKind{Kind: "*." + object.Ref{APIVersion: apiVersion}.Group()})
	}
	return newOwnerGraph(all.items, slices.Compact(all.unlisted))
}

// deletableResources returns one API version of each kind that the garbage collector can delete. Events and Endpoints
// are left out, because Events expire by themselves and Endpoints follow their Service.
func deletableResources(catalog *cluster.APICatalog, where scope) (resources []object.Resource) {
	seen := map[string]bool{"Event": true, "Event.events.k8s.io": true, "Endpoints": true}
	for _, r := range catalog.Resources {
		canGo := r.Verbs == nil || slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete")
		if canGo && (r.Namespaced || where.everywhere) && !seen[r.GroupKind()] {
			seen[r.GroupKind()] = true
			resources = append(resources, r)
		}
	}
	return resources
}

func (f *Finder) listKind(ctx context.Context, resource object.Resource, where scope) listing {
	namespace := where.namespace
	if where.everywhere {
		namespace = ""
	}
	items, err := f.list(ctx, resource, namespace)
	if err == nil {
		return listing{items: items}
	}
	unlisted := mutation.UnlistedKind{Kind: resource.GroupKind(), Forbidden: apierrors.IsForbidden(err)}
	if where.everywhere && where.namespace != "" {
		if unlisted.OnlyOutsideNamespace = !resource.Namespaced; resource.Namespaced && unlisted.Forbidden {
			items, err = f.list(ctx, resource, where.namespace)
			unlisted.OnlyOutsideNamespace = err == nil
			unlisted.Forbidden = err == nil || apierrors.IsForbidden(err)
		}
	}
	return listing{items, []mutation.UnlistedKind{unlisted}}
}

// list lists one resource and keeps only a few fields of each object, because a cluster may have hundreds of thousands
// of objects.
func (f *Finder) list(ctx context.Context, resource object.Resource, namespace string) ([]*node, error) {
	query := cluster.Query{Namespace: namespace, MetadataOnly: true, DropWarnings: true}
	items, err := cluster.ReadPages(
		func(cursor cluster.PageCursor) (cluster.Page[object.Object], error) {
			return f.cluster.Page(ctx, resource, query, cursor)
		},
		func(o object.Object) *node { return nodeOf(resource, o) },
	)
	if cluster.IsNotServed(err) { // The kind's CRD has just been deleted.
		return nil, nil
	}
	return items, err
}
