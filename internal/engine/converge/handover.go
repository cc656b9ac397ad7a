package converge

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/schema"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/store"
)

// This file handles changes that a server-side apply cannot make alone. An apply cannot remove a field that another
// manager owns, or a default, which nobody owns. That blocks a switch between mutually exclusive fields, such as from
// the RollingUpdate strategy to Recreate, and the first apply after a client-side apply. It cannot empty a map in a
// custom resource either.
//
// Removing such fields first could leave an invalid object, and removing them afterwards would roll a workload out
// twice. So it takes three writes: a patch makes the whole change, an apply takes ownership of the fields back, and
// a second patch removes the first patch's field manager.

// temporaryManager is the temporary field manager of the patch that precedes an apply. Its managedFields entry is removed
// afterwards.
const temporaryManager = "hawser-switch"

// formerManagers returns the field managers whose non-apply updates a server-side apply takes over.
func (m WriteMode) formerManagers() []string {
	if m.ForHelm {
		return []string{temporaryManager, m.FieldManagerName()}
	}
	return []string{temporaryManager}
}

// clientSideFieldsToRemove returns the fields that an earlier client-side apply owns and the definition no longer has.
// They are removed only if this manager has clearly replaced that client, by applying every field in its last-applied
// record. Otherwise this manager may be applying just a few fields of someone else's object.
func (m WriteMode) clientSideFieldsToRemove(f DecisionInputs) []merge.KeyedPath {
	if m.ForHelm {
		return m.releaseClientSideFields(f)
	}
	held := ownership.DroppedFieldsKeptByClientSideOwner(f.Live, f.forUpdate(), m.FieldManagerName())
	if len(held) == 0 {
		return nil
	}
	if records, _ := m.lastAppliedDefinitions(f); len(records) == 0 || len(ownership.LeftoversInLastApplied(f.Live, nil, records)) > 0 {
		return nil // The fields are kept, and a warning lists them as leftovers.
	}
	return held
}

// supersededOnServer returns the live fields that would make the object invalid if the definition were applied beside
// them, such as a renumbered port's old entry.
func (m WriteMode) supersededOnServer(f DecisionInputs) []merge.KeyedPath {
	desired := f.forUpdate()
	ports := slices.DeleteFunc(merge.RenumberedPorts(f.Live, desired), func(port merge.KeyedPath) bool {
		return !m.ServerSide.ForceConflicts && ownership.IsOwnedByOthers(f.Live, port, m.FieldManagerName())
	})
	return append(ports, merge.LiveFieldsConflictingWithUnion(f.Live, desired)...)
}

// targetBeyondApply returns the wanted state of the object if reaching it takes a patch, or nil if a server-side apply
// is enough.
func (c *convergence) targetBeyondApply(ctx context.Context, f DecisionInputs) (object.Object, error) {
	remains, superseded := c.clientSideFieldsToRemove(f), c.supersededOnServer(f)
	desired := f.forUpdate()
	emptied := ownership.FieldsEmptiedByApply(f.Live, desired, c.FieldManagerName())
	needsPatch := len(remains) > 0 || ownership.IsUpdatedBy(f.Live, c.formerManagers()...)
	if !needsPatch && len(superseded)+len(emptied) == 0 {
		return nil, nil
	}
	remains = append(remains, ownership.DroppedFieldsThatApplyKeeps(f.Live, desired, c.FieldManagerName())...)
	target, err := c.tryApply(ctx, f, emptied)
	switch {
	// The server checks for conflicts before it validates, so there are no conflicts.
	case apierrors.IsInvalid(err) && (needsPatch || len(superseded) > 0):
		dropped := slices.Concat(remains, superseded,
			ownership.FieldsNoLongerApplied(f.Live, desired, c.FieldManagerName()), ownership.KeysDroppedFromAtomicMaps(f.Live, desired))
		fieldType, _ := schema.TypeOfKind(f.APIVersion, f.Kind)
		target, err = merge.Patch(merge.WithoutFields(mutation.WithoutServerNulls(f.Live), dropped), desired, fieldType)
	case err == nil && (needsPatch || len(emptied) > 0):
		target, err = c.withoutNulled(ctx, merge.WithoutFields(target, remains))
	default:
		return nil, err
	}
	if err == nil && c.mayHaveLeftovers(f) {
		return c.trimLeftovers(ctx, f.PreparedDefinition, target)
	}
	return target, err
}

// tryApply returns the result of a dry run of the server-side apply, ignoring conflicts with former managers. An apply
// cannot empty the maps and lists in emptied, so they are sent unchanged and are emptied in the result.
func (c *convergence) tryApply(ctx context.Context, f DecisionInputs, emptied []merge.KeyedPath) (object.Object, error) {
	apply := c.serverSideUpdate(f)
	body, _ := apply.Body.(object.Object)
	for _, field := range emptied {
		merge.CopyField(body, f.Live, field)
	}
	result, err := c.Store.DryRun(ctx, apply)
	if servertext.ConflictsOnlyWith(c.formerManagers(), err) {
		apply.ForceConflicts = true
		result, err = c.Store.DryRun(ctx, apply)
	}
	if len(emptied) > 0 {
		desired := merge.BodyForCreate(f.forUpdate())
		for _, field := range emptied {
			merge.CopyField(result.Response, desired, field)
		}
	}
	return result.Response, err
}

// patchThenApply patches the object to target, applies the definition to own its fields, and then removes the former
// managers from managedFields.
func (c *convergence) patchThenApply(ctx context.Context, f DecisionInputs, target object.Object) (err error) {
	patch := c.difference(f, target)
	patch.FieldManager = temporaryManager
	if f.Live, err = c.send(ctx, patch); err != nil {
		return err
	}
	// The apply has no resourceVersion, because a controller's status update is no reason to start again after the
	// patch.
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
			if f.Live, err = c.Store.GetExisting(ctx, f.Resource, f.Namespace, f.Name); err != nil {
				return err
			}
		}
		metadata := map[string]any{
			"resourceVersion": f.Live.ResourceVersion(),
			"managedFields":   ownership.ManagedFieldsWithoutUpdatesBy(f.Live, c.formerManagers()...),
		}
		disown := mutation.NewPatch(f.Resource, f.Live, types.MergePatchType, object.Object{"metadata": metadata}, c.options())
		_, err = c.send(ctx, disown)
		return err
	})
}
