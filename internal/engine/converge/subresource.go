package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// writeSubresource patches only an object's status or scale subresource.
func (c *convergence) writeSubresource(ctx context.Context) error {
	if c.live == nil {
		c.result.Verb = "patch"
		return cluster.NewNotFoundError(c.request.Resource, c.request.Name)
	}
	decide := c.statusUpdate
	if c.Subresource == "scale" {
		decide = c.scaleUpdate
	}
	options := c.options()
	options.Subresource = c.Subresource
	m, err := decide(ctx, cmp.Or(c.wanted.precondition, c.live.ResourceVersion()), options)
	if err != nil || object.Equal(mutation.WithoutServerNulls(c.live), m.Target) && !c.Store.ReadsMayBeCached() {
		return err
	}
	if _, err = c.send(ctx, m); apierrors.IsNotFound(err) {
		return fmt.Errorf("%w; a %s may have no %s subresource, in which case leave the option out", err, c.request.Kind, c.Subresource)
	}
	return err
}

func (c *convergence) statusUpdate(_ context.Context, resourceVersion string, options mutation.Options) (mutation.Mutation, error) {
	status, given := c.wanted.desired["status"]
	if !given {
		return mutation.Mutation{}, errors.New("its definition has no status to write")
	}
	target, err := merge.Patch(mutation.WithoutServerNulls(c.live), object.Object{"status": status}, c.patchStructure(c.request.Ref))
	if err != nil {
		return mutation.Mutation{}, err
	}
	return mutation.NewPatchFromDiff(c.request.Resource, c.live, target, resourceVersion, options), nil
}

func (c *convergence) scaleUpdate(ctx context.Context, resourceVersion string, options mutation.Options) (mutation.Mutation, error) {
	replicas, given := c.wanted.desired.Get("spec", "replicas").(int64)
	if !given {
		return mutation.Mutation{}, errors.New("its definition has no number in spec.replicas")
	}
	target := mutation.WithoutServerNulls(c.live).Copy()
	target.Set(replicas, c.replicasPath(ctx)...)
	return mutation.NewScale(c.request.Resource, c.live, target, replicas, resourceVersion, options), nil
}

// replicasPath returns the field that a CRD's scale subresource maps to. If the CRD cannot be read, spec.replicas is
// assumed.
func (c *convergence) replicasPath(ctx context.Context) []string {
	var crd object.Object
	if !isBuiltin(c.request.Ref) {
		crd, _ = c.Store.Get(ctx, object.MustBuiltinResource("CustomResourceDefinition"), "", c.request.Resource.CRDName())
	}
	if path := object.VersionOfCRD(crd, c.request.APIVersion).String("subresources", "scale", "specReplicasPath"); path != "" {
		return strings.Split(path, ".")[1:]
	}
	return []string{"spec", "replicas"}
}
