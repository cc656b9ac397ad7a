package converge

import (
	"context"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/store"
)

// A server-side apply cannot remove what another manager owns, or a default, which nobody owns. That matters in a
// move to another alternative, such as the Recreate strategy, and after a move from client-side to server-side
// apply. Nor can it empty a mapping of a custom object. Removing such fields first could leave an invalid object,
// and removing them afterwards would roll a workload twice. So one patch makes the whole change, and the apply
// after it takes the fields back.

// switchManager makes that patch, and then gives the fields up.
const switchManager = "hawser-switch"

// formerManagers are those whose updates an apply takes over.
func (m Mode) formerManagers() []string {
	if m.ForHelm {
		return []string{switchManager, m.Manager()}
	}
	return []string{switchManager}
}

// clientSideFieldsToRemove returns the fields that a client-side write owns and that are to go. That needs evidence that
// this manager has succeeded that writer, and is not one that applies a few fields of its object: it must have
// applied all that the record of the client-side apply has.
func (m Mode) clientSideFieldsToRemove(f Facts) []merge.Field {
	if m.ForHelm {
		return m.releaseClientSideFields(f)
	}
	held := ownership.HeldByClientSide(f.Live, f.forUpdate(), m.Manager())
	if len(held) == 0 {
		return nil
	}
	if records, _ := m.records(f); len(records) == 0 || len(ownership.RecordedLeftovers(f.Live, nil, records)) > 0 {
		return nil // They are named as leftovers.
	}
	return held
}

// supersededOnServer returns the fields with which the applied object would be invalid.
func (m Mode) supersededOnServer(f Facts) []merge.Field {
	desired := f.forUpdate()
	ports := slices.DeleteFunc(merge.RenumberedPorts(f.Live, desired), func(port merge.Field) bool {
		return !m.ServerSide.ForceConflicts && ownership.OwnedByOthers(f.Live, port, m.Manager())
	})
	return append(ports, merge.Superseded(f.Live, desired)...)
}

// targetBeyondApply returns what the object is to become, or nil if an apply gets it there.
func (c *convergence) targetBeyondApply(ctx context.Context, f Facts) (object.Object, error) {
	remains, superseded := c.clientSideFieldsToRemove(f), c.supersededOnServer(f)
	desired := f.forUpdate()
	emptied := ownership.FieldsEmptiedByApply(f.Live, desired, c.Manager())
	needsPatch := len(remains) > 0 || ownership.UpdatedBy(f.Live, c.formerManagers()...)
	if !needsPatch && len(superseded)+len(emptied) == 0 {
		return nil, nil
	}
	remains = append(remains, ownership.DroppedFields(f.Live, desired, c.Manager())...)
	target, err := c.tryApply(ctx, f, emptied)
	switch {
	case apierrors.IsInvalid(err) && (needsPatch || len(superseded) > 0): // The server looks for conflicts first, so there are none.
		dropped := slices.Concat(remains, superseded,
			ownership.NoLongerApplied(f.Live, desired, c.Manager()), ownership.DroppedFromAtomic(f.Live, desired))
		structure, _ := schema.For(f.APIVersion, f.Kind)
		target, err = merge.Patch(merge.Without(mutation.WithoutEmptyFields(f.Live), dropped), desired, structure)
	case err == nil && (needsPatch || len(emptied) > 0):
		target, err = c.withoutNulled(ctx, merge.Without(target, remains))
	default:
		return nil, err
	}
	if err == nil && c.mayHaveLeftovers(f) {
		return c.trimLeftovers(ctx, f.Wanted, target)
	}
	return target, err
}

// tryApply returns the outcome of a dry run of the apply, in which a conflict with a former manager is none.
// The mappings and lists that it empties are sent as they are now, and emptied in the answer.
func (c *convergence) tryApply(ctx context.Context, f Facts, emptied []merge.Field) (object.Object, error) {
	apply := c.serverSideUpdate(f)
	body, _ := apply.Body.(object.Object)
	for _, field := range emptied {
		merge.CopyField(body, f.Live, field)
	}
	outcome, err := c.Store.Try(ctx, apply)
	if conflictsOnlyWith(c.formerManagers(), err) {
		apply.ForceConflicts = true
		outcome, err = c.Store.Try(ctx, apply)
	}
	if len(emptied) > 0 {
		desired := merge.Settled(f.forUpdate())
		for _, field := range emptied {
			merge.CopyField(outcome.Answer, desired, field)
		}
	}
	return outcome.Answer, err
}

func conflictsOnlyWith(managers []string, refusal error) bool {
	withAnother := func(cause metav1.StatusCause) bool {
		return !slices.ContainsFunc(managers, func(manager string) bool { return strings.Contains(cause.Message, strconv.Quote(manager)) })
	}
	return apierrors.HasStatusCause(refusal, metav1.CauseTypeFieldManagerConflict) &&
		!slices.ContainsFunc(cluster.Status(refusal).Details.Causes, withAnother)
}

// patchThenApply takes the object to a target with a patch, applies the definition, and drops the former managers.
func (c *convergence) patchThenApply(ctx context.Context, f Facts, target object.Object) (err error) {
	patch := c.difference(f, target)
	patch.FieldManager = switchManager
	if f.Live, err = c.send(ctx, patch); err != nil {
		return err
	}
	// From here on a controller's write of the status is no reason to start again.
	apply := c.serverSideUpdate(f)
	body, _ := apply.Body.(object.Object)
	body.Delete("metadata", "resourceVersion")
	apply.Target = f.Live
	apply.ForceConflicts = true // The dry run has shown that the only conflicts are with the former managers.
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
			"managedFields":   ownership.WithoutUpdatesBy(f.Live, c.formerManagers()...),
		}
		disown := mutation.NewPatch(f.Resource, f.Live, types.MergePatchType, object.Object{"metadata": metadata}, c.options())
		_, err = c.send(ctx, disown)
		return err
	})
}
