package converge

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store"
)

// OwnershipError is a null on a field that another manager owns.
type OwnershipError struct{ error }

func (e *OwnershipError) Unwrap() error { return e.error }

// applyOnServer updates by a server-side apply. That cannot remove another manager's field, so a
// null on one, or a leftover, takes a patch after it.
func (c *convergence) applyOnServer(ctx context.Context, f Facts) error {
	desired := f.forUpdate()
	if len(merge.Superseded(f.Live, desired)) > 0 {
		if _, err := c.Store.Try(ctx, c.serverSideUpdate(f)); apierrors.IsInvalid(err) {
			return c.switchOnServer(ctx, f)
		}
	}
	mayHaveLeftovers := c.TakeOwnership || !ownership.AppliedBy(f.Live, c.Manager())
	dropped := ownership.DroppedFields(f.Live, desired, c.Manager())
	if !mayHaveLeftovers && len(dropped) == 0 && len(merge.Nulled(f.Live, desired)) == 0 {
		_, err := c.send(ctx, c.serverSideUpdate(f))
		return err
	}

	tried, err := c.Store.Try(ctx, c.serverSideUpdate(f))
	if err != nil {
		return err
	}
	applied := merge.Without(tried.Answer, dropped)
	trimmed, err := c.withoutNulled(ctx, applied)
	if err == nil && mayHaveLeftovers {
		trimmed, err = c.trimLeftovers(ctx, trimmed)
	}
	if err != nil {
		return err
	}

	if len(dropped) > 0 { // They go first, because the apply erases the only record of whose they were.
		if f.Live, err = c.send(ctx, c.difference(f, merge.Without(f.Live, dropped))); err != nil {
			return err
		}
		f.precondition = ""
	}
	if f.Live, err = c.send(ctx, c.serverSideUpdate(f)); err != nil || object.Equal(applied, trimmed) {
		return err
	}
	f.precondition = ""
	_, err = c.send(ctx, c.difference(f, trimmed))
	return err
}

// switchManager writes what an apply cannot, and then gives the fields up.
const switchManager = "hawser-switch"

// switchOnServer moves to another alternative, such as the Recreate strategy. An apply cannot remove
// the old one's defaults, which are nobody's, and the server would fill them in again if they went
// first. So one patch makes the whole change, and the apply after it takes the fields back.
func (c *convergence) switchOnServer(ctx context.Context, f Facts) error {
	desired := f.forUpdate()
	base := mutation.WithoutEmptyFields(f.Live)
	structure, _ := schema.For(f.APIVersion, f.Kind)
	target, err := merge.Patch(base, desired, structure)
	if err != nil {
		return err
	}
	dropped := append(merge.Superseded(base, desired), ownership.NoLongerApplied(base, desired, c.Manager())...)
	patch := c.difference(f, merge.Without(target, dropped))
	patch.FieldManager = switchManager
	if f.Live, err = c.send(ctx, patch); err != nil {
		return err
	}
	// From here on a controller's write of the status is no reason to start again.
	apply := c.serverSideUpdate(f)
	body, _ := apply.Body.(object.Object)
	body.Delete("metadata", "resourceVersion")
	if f.Live, err = c.send(ctx, apply); err != nil {
		return err
	}
	return c.Store.Retry(ctx, store.IsWriteConflict, func(first bool) (err error) {
		if !first {
			if f.Live, err = c.Store.Require(ctx, f.Resource, f.Namespace, f.Name); err != nil {
				return err
			}
		}
		metadata := map[string]any{
			"resourceVersion": f.Live.ResourceVersion(),
			"managedFields":   ownership.WithoutManager(f.Live, switchManager),
		}
		disown := mutation.NewPatch(f.Resource, f.Live, types.MergePatchType, object.Object{"metadata": metadata}, c.options())
		_, err = c.send(ctx, disown)
		return err
	})
}

// withoutNulled removes from the outcome of an apply the fields that the definition sets to null.
func (c *convergence) withoutNulled(ctx context.Context, applied object.Object) (object.Object, error) {
	fields, _, err := c.removable(ctx, applied, merge.Nulled(applied, c.wanted.forUpdate()))
	if err != nil {
		return nil, err
	}
	var conflicts []string
	for _, field := range fields {
		if owner := ownership.OtherOwner(applied, field, c.Manager()); owner != "" && !c.ServerSide.ForceConflicts {
			conflicts = append(conflicts, fmt.Sprintf("conflict with %q: .%s", owner, field.Locate(applied)))
		}
	}
	if len(conflicts) > 0 {
		cause := fmt.Errorf("null would remove another manager's field: %s", strings.Join(conflicts, ", "))
		return nil, &OwnershipError{cluster.Conflict(c.job.Resource, c.job.Name, cause)}
	}
	return merge.Without(applied, fields), nil
}
