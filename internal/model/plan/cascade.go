package plan

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// checkCascade refuses a write that would delete dependent objects which the plan does not list, or whose dependants
// cannot be listed now.
func (g *Guard) checkCascade(w *PlannedWrite, e journal.Entry) *RefusalError {
	if e.Cascade == nil {
		return nil
	}
	var more, unlisted []string
	for _, dependant := range e.Cascade.NonEphemeral() {
		if !g.isApproved(w, dependant) && !g.wasCreatedDuringRun(e, dependant) {
			more = append(more, dependant.String())
		}
	}
	if len(more) > 0 {
		return refuse(UnplannedDependant, "it would also take %s, which the plan does not name", joinFirstFew(more))
	}
	for _, kind := range e.Cascade.UnlistedKinds {
		if !wasUnlistedInPreview(w, kind.Kind) && g.mustBeListable(w, e, kind) {
			unlisted = append(unlisted, kind.Kind)
		}
	}
	if len(unlisted) > 0 {
		return refuse(CannotListDependants, "what it would take with it is not known, because these kinds cannot be listed now: %s",
			joinFirstFew(unlisted))
	}
	return nil
}

// isApproved reports whether the plan allows a dependent object to be deleted. The object may be listed under any
// planned write, because an object with two owners is deleted with whichever owner goes last.
func (g *Guard) isApproved(w *PlannedWrite, dependant mutation.Dependant) bool {
	return g.state.Get(approvedDeletionKey(g.cluster.id, dependant.String()), new(bool)) ||
		wasUnlistedInPreview(w, dependant.GroupKind()) ||
		dependant.CreatedByController && slices.Contains(w.CountedKinds, dependant.Kind)
}

// wasUnlistedInPreview reports whether the preview could not list a kind. The reviewer saw that warning and approved
// the plan anyway.
func wasUnlistedInPreview(w *PlannedWrite, groupKind string) bool {
	kind, group, _ := strings.Cut(groupKind, ".")
	return slices.ContainsFunc(w.UnlistedKinds, func(unlisted string) bool {
		return unlisted == groupKind || unlisted == "*" || unlisted == "*."+group || unlisted == kind && kind != "*"
	})
}

// wasCreatedDuringRun reports whether this run created an object, or a controller created it for something that this run
// created, such as the claims of a new StatefulSet. No preview can list such objects, and deleting them destroys
// nothing that existed before the run.
func (g *Guard) wasCreatedDuringRun(e journal.Entry, dependant mutation.Dependant) bool {
	if g.createdByRun(dependant.Ref, dependant.UID) {
		return true
	}
	owners := append([]object.Ref{e.Ref}, dependant.Owners...)
	return dependant.CreatedByController && slices.ContainsFunc(owners, func(owner object.Ref) bool {
		if c, isCreated := g.creationOf(owner); isCreated {
			return c.Time != "" && dependant.Created >= c.Time
		}
		// Scaling a StatefulSet down may delete claims that were created when this same run scaled it up.
		edited := g.initialStateOf(owner).Edited
		return !e.IsDeletion && e.Ref.GroupKind() == "StatefulSet.apps" && edited != "" && dependant.Created >= edited
	})
}

// mustBeListable reports whether a write must be refused because a kind that the preview could list cannot be listed
// now. Any object can own any other, so requiring every kind would stop a user with fewer permissions than the planner
// from deleting anything. A forbidden kind therefore blocks the write only if objects of that kind are likely to be
// deleted.
func (g *Guard) mustBeListable(w *PlannedWrite, e journal.Entry, unlisted mutation.UnlistedKind) bool {
	_, builtin := schema.TypeOfKind(e.Ref.APIVersion, e.Ref.Kind)
	isHolder := object.IsDataBearingKind(e.Ref) && e.Ref.GroupKind() != object.PersistentVolumeClaim &&
		e.Ref.GroupKind() != "PersistentVolume"
	mayOwnClaims := (!builtin || e.Ref.GroupKind() == "StatefulSet.apps") &&
		(unlisted.Kind == object.PersistentVolumeClaim || unlisted.Kind == "*")
	kind, _, _ := strings.Cut(unlisted.Kind, ".")
	switch {
	case g.createdByRun(e.Ref, e.Before.UID()) && !isHolder:
		return mayOwnClaims && !unlisted.Forbidden
	case !unlisted.Forbidden:
		return true
	case unlisted.OnlyOutsideNamespace:
		return false
	case e.Ref.GroupKind() == object.CRD && unlisted.Kind == object.GroupKindOfCRD(e.Before):
		return true
	}
	inNamespace := isHolder && e.Ref.GroupKind() != object.CRD
	isOfKind := func(name string) bool { return strings.HasPrefix(name, kind+" ") }
	return inNamespace || mayOwnClaims || slices.ContainsFunc(w.Dependants, isOfKind)
}
