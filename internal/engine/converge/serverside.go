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

// FieldOwnershipError means that a definition sets a field to null although another field manager owns it.
type FieldOwnershipError struct{ error }

func (e *FieldOwnershipError) Unwrap() error { return e.error }

// applyOnServer updates an object with a server-side apply. An apply cannot remove a field that another manager owns,
// so a second write, a patch, removes such a field if the definition sets it to null or if it is a leftover to remove.
func (c *convergence) applyOnServer(ctx context.Context, f DecisionInputs) error {
	desired := f.forUpdate()
	if target, err := c.targetBeyondApply(ctx, f); err != nil {
		return err
	} else if target != nil {
		return c.patchThenApply(ctx, f, target)
	}
	mayHaveLeftovers := c.mayHaveLeftovers(f)
	dropped := ownership.DroppedFieldsThatApplyKeeps(f.Live, desired, c.FieldManagerName())
	if !mayHaveLeftovers && len(dropped) == 0 && len(merge.FieldsSetToNull(f.Live, desired)) == 0 {
		_, err := c.send(ctx, c.serverSideUpdate(f))
		return err
	}

	tried, err := c.Store.DryRun(ctx, c.serverSideUpdate(f))
	if err != nil {
		return err
	}
	applied := merge.WithoutFields(tried.Response, dropped)
	trimmed, err := c.withoutNulled(ctx, applied)
	if err == nil && mayHaveLeftovers {
		trimmed, err = c.trimLeftovers(ctx, f.PreparedDefinition, trimmed)
	}
	if err != nil {
		return err
	}

	if len(dropped) > 0 { // Dropped fields are removed first, because the apply erases the only record that they were ours.
		if f.Live, err = c.send(ctx, c.difference(f, merge.WithoutFields(f.Live, dropped))); err != nil {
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

// mayHaveLeftovers reports whether a server-side apply could leave behind fields that the definition lacks. That
// happens on a manager's first apply, and when a dropped field is still owned by a client-side write. It is false for
// Helm, which ignores fields that it never wrote.
func (m WriteMode) mayHaveLeftovers(f DecisionInputs) bool {
	return !m.ForHelm && (m.TakeOwnership || !ownership.IsAppliedBy(f.Live, m.FieldManagerName()) ||
		len(ownership.DroppedFieldsKeptByClientSideOwner(f.Live, f.forUpdate(), m.FieldManagerName())) > 0)
}

// withoutNulled removes the fields that the definition sets to null from the result of a server-side apply.
func (c *convergence) withoutNulled(ctx context.Context, applied object.Object) (object.Object, error) {
	fields, _, err := c.removable(ctx, applied, merge.FieldsSetToNull(applied, c.wanted.forUpdate()))
	if err != nil {
		return nil, err
	}
	var conflicts []string
	for _, field := range fields {
		if owner := ownership.OtherManagerOfField(applied, field, c.FieldManagerName()); owner != "" && !c.ServerSide.ForceConflicts {
			conflicts = append(conflicts, fmt.Sprintf("conflict with %q: .%s", owner, field.IndexedPathIn(applied)))
		}
	}
	if len(conflicts) > 0 {
		cause := fmt.Errorf("null would remove another manager's field: %s", strings.Join(conflicts, ", "))
		return nil, &FieldOwnershipError{cluster.NewConflictError(c.request.Resource, c.request.Name, cause)}
	}
	return merge.WithoutFields(applied, fields), nil
}
