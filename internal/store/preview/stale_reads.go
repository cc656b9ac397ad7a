package preview

import (
	"context"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// WarnOnStaleReads returns a Cluster that reads the real cluster, and calls warn for each object or list that the previewed
// writes would have changed.
func (l *Layer) WarnOnStaleReads(warn func(object.Ref)) Cluster {
	return staleReadWarner{Cluster: l.below, remembered: l, warn: warn}
}

type staleReadWarner struct {
	Cluster
	remembered *Layer
	warn       func(object.Ref)
}

// IsSimulated is true for a list of a previewed kind, so that the Store reads the list through this layer instead of
// taking its raw JSON shortcut.
func (h staleReadWarner) IsSimulated(ref object.Ref) bool {
	return ref.Name == "" && h.remembered.IsSimulated(ref)
}

func (h staleReadWarner) Resolve(ctx context.Context, apiVersion, kind string) (object.Resource, error) {
	resource, err := h.Cluster.Resolve(ctx, apiVersion, kind)
	if _, foreseen := h.remembered.Resolve(ctx, apiVersion, kind); cluster.IsNotServed(err) != cluster.IsNotServed(foreseen) {
		h.warn(object.Ref{APIVersion: apiVersion, Kind: kind})
	}
	return resource, err
}

func (h staleReadWarner) DiscoverAPIs(ctx context.Context) (*cluster.APICatalog, error) {
	catalog, err := h.Cluster.DiscoverAPIs(ctx)
	if previewed, _ := h.remembered.DiscoverAPIs(ctx); err == nil && len(previewed.Resources) != len(catalog.Resources) {
		h.warn(object.MustBuiltinResource("CustomResourceDefinition").RefTo("", ""))
	}
	return catalog, err
}

func (h staleReadWarner) Get(ctx context.Context, resource object.Resource, query cluster.Query) (object.Object, error) {
	ref := resource.RefTo(query.Namespace, query.Name)
	e, _ := h.remembered.previewed.entry(ref)
	if object.DiffersIgnoringStatus(e.Stored, e.Now) || h.remembered.containerDeletedAt(resource, ref.Namespace) > 0 {
		h.warn(ref)
	}
	return h.Cluster.Get(ctx, resource, query)
}

func (h staleReadWarner) Page(
	ctx context.Context, resource object.Resource, query cluster.Query, cursor cluster.PageCursor,
) (cluster.Page[object.Object], error) {
	ref := resource.RefTo(query.Namespace, "")
	matches, err := query.Matcher(resource)
	differs := err == nil && slices.ContainsFunc(h.remembered.previewed.ofKind(ref.GroupKind(), ref.Namespace), func(e entry) bool {
		return (e.Stored != nil && matches(e.Stored) || e.Now != nil && matches(e.Now)) && object.DiffersIgnoringStatus(e.Stored, e.Now)
	})
	if differs || h.remembered.containerDeletedAt(resource, ref.Namespace) > 0 {
		h.warn(ref)
	}
	return h.Cluster.Page(ctx, resource, query, cursor)
}
