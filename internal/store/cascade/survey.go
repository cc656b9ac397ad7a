package cascade

import (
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

// scope is where a survey looks. Kubernetes lets a namespaced object own only objects of its own
// namespace, and a cluster-scoped object own any.
type scope struct {
	namespace  string
	everywhere bool // with a namespace, that one alone is listed for a user who may not list them all
}

func scopeOf(owner object.Object) scope {
	if kind := owner.GroupKind(); kind == object.Namespace || kind == object.Project {
		return scope{owner.Name(), true}
	}
	return scope{owner.Namespace(), owner.Namespace() == ""}
}

// surveys lets the deletions that wait at one time share one survey.
type surveys struct {
	sync.Mutex
	latest *survey
	began  time.Time
}

func (f *Finder) survey(ctx context.Context, owner object.Object) *survey {
	asked := time.Now()
	where := scopeOf(owner)
	f.mu.Lock()
	if f.surveys[where] == nil {
		f.surveys[where] = &surveys{}
	}
	shared := f.surveys[where]
	f.mu.Unlock()

	shared.Lock()
	defer shared.Unlock()
	if shared.latest == nil || f.alwaysFresh && shared.began.Before(asked) {
		shared.began = time.Now()
		shared.latest = f.listEverything(ctx, where)
	}
	return shared.latest
}

// listing is the metadata of one kind's objects.
type listing struct {
	items  []*item
	unseen []mutation.Unseen
}

func (f *Finder) listEverything(ctx context.Context, where scope) *survey {
	catalog, err := f.cluster.Catalog(ctx)
	if err != nil {
		return newSurvey(nil, []mutation.Unseen{{Kind: "*", Forbidden: apierrors.IsForbidden(err)}})
	}
	lists, _ := parallel.Map(deletable(catalog, where), concurrentLists, func(resource object.Resource) (listing, error) {
		return f.listKind(ctx, resource, where), nil
	})
	var all listing
	for _, one := range lists {
		all.items = append(all.items, one.items...)
		all.unseen = append(all.unseen, one.unseen...)
	}
	for _, it := range all.items {
		all.items = f.withPredictedClaims(ctx, all.items, it.Ref)
	}
	for _, apiVersion := range catalog.Unavailable {
		all.unseen = append(all.unseen, mutation.Unseen{Kind: "*." + object.Ref{APIVersion: apiVersion}.Group()})
	}
	return newSurvey(all.items, slices.Compact(all.unseen))
}

// deletable returns one version of each kind that the garbage collector can delete. Events expire by
// themselves, and Endpoints follow their Service.
func deletable(catalog *cluster.Catalog, where scope) (resources []object.Resource) {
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
	unseen := mutation.Unseen{Kind: resource.GroupKind(), Forbidden: apierrors.IsForbidden(err)}
	if where.everywhere && where.namespace != "" {
		if unseen.Outside = !resource.Namespaced; resource.Namespaced && unseen.Forbidden {
			items, err = f.list(ctx, resource, where.namespace)
			unseen.Outside = err == nil
			unseen.Forbidden = err == nil || apierrors.IsForbidden(err)
		}
	}
	return listing{items, []mutation.Unseen{unseen}}
}

// list keeps only a few fields of each object, since a cluster may hold hundreds of thousands.
func (f *Finder) list(ctx context.Context, resource object.Resource, namespace string) ([]*item, error) {
	query := cluster.Query{Namespace: namespace, MetadataOnly: true, Quiet: true}
	items, err := cluster.ReadPages(
		func(cursor cluster.Cursor) (cluster.Page[object.Object], error) {
			return f.cluster.Page(ctx, resource, query, cursor)
		},
		func(o object.Object) *item { return itemOf(resource, o) },
	)
	if cluster.IsNotServed(err) { // Its CRD has just been deleted.
		return nil, nil
	}
	return items, err
}
