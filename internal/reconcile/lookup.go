package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// ReadAll returns the object that each reference names, or nil where there is none. If a
// reference's API version is no longer served, it reads under another.
func ReadAll(ctx context.Context, client *cluster.Client, refs []object.Ref) ([]object.Object, error) {
	r := newRun(client, nil, Options{})
	items := make([]*item, len(refs))
	var chains [][]*item
	for i, ref := range refs {
		resource, err := anyVersion(ctx, client, ref)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", ref, err)
		}
		items[i] = &item{resource: resource, Outcome: Outcome{Ref: resource.Ref(ref.Namespace, ref.Name)}}
		if resource.Kind != "" && (!resource.Namespaced || ref.Namespace != "") {
			chains = append(chains, items[i:i+1])
		}
	}
	r.readInBulk(ctx, chains)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	each(chains, r.Concurrency, func(chain []*item) {
		if _, err := r.read(ctx, chain[0], false); err != nil {
			cancel(fmt.Errorf("cannot read %s: %w", chain[0].Ref, err))
		}
	})
	found := make([]object.Object, len(items))
	for i, it := range items {
		found[i] = it.stored
	}
	return found, context.Cause(ctx)
}

// anyVersion returns the zero Resource if no object of the kind can exist.
func anyVersion(ctx context.Context, client *cluster.Client, ref object.Ref) (cluster.Resource, error) {
	resource, err := client.Resolve(ctx, ref.APIVersion, ref.Kind)
	if !cluster.IsNotServed(err) {
		return resource, err
	}
	catalog, err := client.Catalog(ctx)
	if err != nil {
		return cluster.Resource{}, err
	}
	if i := slices.IndexFunc(catalog.Resources, func(r cluster.Resource) bool { return r.Kind == ref.Kind && r.Group() == ref.Group() }); i >= 0 {
		return catalog.Resources[i], nil
	}
	if slices.ContainsFunc(catalog.Unavailable, func(apiVersion string) bool { return object.Ref{APIVersion: apiVersion}.Group() == ref.Group() }) {
		return cluster.Resource{}, fmt.Errorf("the API %s is unavailable", ref.Group())
	}
	return cluster.Resource{}, nil
}
