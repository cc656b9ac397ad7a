package render

import (
	"context"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store"
)

// lookups implements a chart's lookup function. It caches each result, so that several renders see the same cluster,
// and it needs no discovery for built-in kinds.
type lookups struct {
	store   *store.Store
	planned []revision.Document // the objects that are written before the release's own, such as crds/
	answers map[lookupArgs][]object.Object
}

// lookupArgs holds the arguments of one call of lookup.
type lookupArgs struct{ apiVersion, kind, namespace, name string }

// AddObjectsForLookup makes renders see objects that will be written before the release's own, such as an install's
// crds/. It must be called before the first render.
func (r *Renderer) AddObjectsForLookup(planned []revision.Document) { r.lookups.planned = planned }

type lookupFunc = func(apiVersion, kind, namespace, name string) (map[string]any, error)

// function returns the lookup function for templates. Objects for which hidden returns true are treated as missing.
func (l *lookups) function(ctx context.Context, hidden func(object.Object) bool) lookupFunc {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		found, err := l.find(ctx, lookupArgs{apiVersion, kind, namespace, name})
		if cluster.IsNotServed(err) {
			return map[string]any{}, nil
		} else if err != nil {
			return nil, err
		}
		items := []any{}
		for _, o := range found {
			if !hidden(o) {
				items = append(items, map[string]any(o.Copy())) // Each template gets a copy, because it may modify the object.
			}
		}
		switch {
		case name == "":
			return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "metadata": map[string]any{}, "items": items}, nil
		case len(items) == 0:
			return map[string]any{}, nil
		}
		return items[0].(map[string]any), nil
	}
}

func (l *lookups) find(ctx context.Context, q lookupArgs) ([]object.Object, error) {
	if found, asked := l.answers[q]; asked {
		return found, nil
	}
	served, err := l.store.ResolveExactly(ctx, q.apiVersion, q.kind)
	if err != nil {
		return nil, err
	}
	var found []object.Object
	if q.name == "" || q.namespace != "" || !served.Namespaced {
		if found, err = l.store.Find(ctx, served, cluster.Query{Namespace: q.namespace, Name: q.name}); err != nil {
			return nil, err
		}
	}
	for _, d := range l.planned {
		if d.APIVersion() != q.apiVersion || d.Kind() != q.kind || q.name != "" && q.name != d.Name() {
			continue
		}
		if i := slices.IndexFunc(found, func(o object.Object) bool { return o.Name() == d.Name() }); i < 0 {
			found = append(found, d.Object)
		} else if found[i], err = merge.Patch(found[i], d.Object, schema.Type{}); err != nil {
			return nil, err
		}
	}
	l.store.Secrets.AddFromObjects(found...)
	l.answers[q] = found
	return found, nil
}

// WithEditedLookupResults returns a Renderer whose lookup returns edited copies of the objects that have been looked up so
// far.
func (r *Renderer) WithEditedLookupResults(edit func(object.Object)) *Renderer {
	other := *r
	other.lookups = &lookups{store: r.store, planned: r.lookups.planned, answers: map[lookupArgs][]object.Object{}}
	for q, answers := range r.lookups.answers {
		other.lookups.answers[q] = nil
		for _, answer := range answers {
			answer = answer.Copy()
			edit(answer)
			other.lookups.answers[q] = append(other.lookups.answers[q], answer)
		}
	}
	return &other
}

// LookedUpObjectsOutsideRelease returns the objects that have been looked up so far, except those that belong to the
// release.
func (r *Renderer) LookedUpObjectsOutsideRelease() []object.Object {
	return slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(r.lookups.answers))...), r.isOwn)
}
