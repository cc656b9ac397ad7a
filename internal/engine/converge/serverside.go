package converge

import (
	"context"
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// OwnershipError is a null on a field that another manager owns.
type OwnershipError struct{ error }

func (e *OwnershipError) Unwrap() error { return e.error }

// applyOnServer updates by a server-side apply. That cannot remove another manager's field, so a
// null on one, or a leftover, takes a patch after it.
func (c *convergence) applyOnServer(ctx context.Context, f Facts) error {
	desired := f.forUpdate()
	if target, err := c.targetBeyondApply(ctx, f); err != nil {
		return err
	} else if target != nil {
		return c.patchThenApply(ctx, f, target)
	}
	mayHaveLeftovers := c.mayHaveLeftovers(f)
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
		trimmed, err = c.trimLeftovers(ctx, f.Wanted, trimmed)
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

// mayHaveLeftovers is true of a manager's first apply, and of one that drops a field which a client-side write still owns.
// What Helm has never written is not its own to name.
func (m Mode) mayHaveLeftovers(f Facts) bool {
	return !m.ForHelm && (m.TakeOwnership || !ownership.AppliedBy(f.Live, m.Manager()) ||
		len(ownership.HeldByClientSide(f.Live, f.forUpdate(), m.Manager())) > 0)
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
