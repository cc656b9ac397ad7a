// Package keep decides which objects of a Helm release must not be deleted, and says why. It does no I/O.
package keep

import (
	"cmp"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
)

// DeletionCandidate is a live object that an upgrade, rollback or uninstall is about to delete.
type DeletionCandidate struct {
	Live object.Object
	// Documents holds the object's definitions from the revisions that may be in the cluster.
	Documents []revision.Document
	// LeftByFailure is set if the revision that Helm starts from does not have the object, because a failed operation
	// left it behind. Helm itself would overlook it.
	LeftByFailure bool
	// FailedSince is the start time of the first revision that has the object. It is set only if every such revision
	// failed.
	FailedSince time.Time
}

// Rules holds what an upgrade, rollback or uninstall knows when it decides which objects to delete.
type Rules struct {
	Release    revision.Release
	Uninstalls bool
	RollsBack  bool // the user asked for a rollback
	// Manifest holds the new revision's objects as they were written. Hooks and CRDs are those of the newest revision.
	Manifest, Hooks, CRDs []object.Object
	// CreatedByRun is set after a failure, and reports whether this run created an object. Helm's clean-up would delete
	// everything that only the failed revision has, even objects that were adopted or never reached, and no preview
	// showed those deletions.
	CreatedByRun func(object.Ref) bool
	// DeletedAlongWith returns the objects that would be deleted along with live.
	DeletedAlongWith func(live object.Object) ([]mutation.Dependant, error)
}

// ReasonsToKeep returns, by object ID, the reason for keeping each candidate that must be kept.
func (r Rules) ReasonsToKeep(candidates []DeletionCandidate) map[string]string {
	reasons := map[string]string{}
	staying := slices.Clone(r.Manifest)
	judge := func(reason func(DeletionCandidate) string) (found bool) {
		for _, c := range candidates {
			if id := c.Live.Ref().ID(); reasons[id] == "" {
				if why := reason(c); why != "" {
					reasons[id] = why
					staying = append(staying, c.Live)
					found = true
				}
			}
		}
		return found
	}
	judge(r.ownReason)
	// Repeat until nothing changes, because a kept workload needs its claim, and the claim needs its volume and
	// namespace.
	for more := true; more; {
		more = judge(func(c DeletionCandidate) string { return r.neededBy(staying, c.Live) }) ||
			judge(func(c DeletionCandidate) string { return r.keptDependant(staying, c.Live) })
	}
	return reasons
}

// ownReason returns a reason to keep a candidate that does not depend on other objects, or "".
func (r Rules) ownReason(c DeletionCandidate) string {
	live := c.Live
	isIt := func(o object.Object) bool {
		inItsNamespace := live.Namespace() == "" || live.Namespace() == cmp.Or(o.Namespace(), r.Release.Namespace)
		return o.GroupKind() == live.GroupKind() && o.Name() == live.Name() && inItsNamespace
	}
	// Helm's uninstall keeps an object with any resource policy, not only "keep".
	hasPolicy := func(d revision.Document) bool {
		return d.Policy != nil && (r.Uninstalls || object.IsKeepPolicy(*d.Policy))
	}
	switch other := r.Release.DescribeOtherOwner(live); {
	case r.CreatedByRun != nil && !r.CreatedByRun(live.Ref()):
		return "it was there before this run"
	case HasKeepPolicy(live) || slices.ContainsFunc(c.Documents, hasPolicy):
		return "it has the annotation " + object.HelmResourcePolicyAnnotation
	case other != "":
		return "it belongs to " + other
	case slices.ContainsFunc(r.CRDs, isIt):
		return "the chart has it in crds/"
	case r.RollsBack && live.GroupKind() == object.CRD: // Helm does not store subcharts, so their crds/ folders are unknown.
		return "a subchart of that revision may have it in crds/"
	case slices.ContainsFunc(r.Hooks, isIt) && (!r.Uninstalls || c.LeftByFailure):
		return "it is now a hook of the release"
	case (r.Uninstalls || c.LeftByFailure) && !r.Release.Owns(live):
		return "it belongs to no release"
	case c.LeftByFailure && object.IsDataBearingKind(live.Ref()):
		return "a failed operation has left it, and it may hold data; delete it if it does not"
	case c.LeftByFailure && isOlder(live, c.FailedSince):
		return "it was there before the failed revision that adopted it"
	case live.GroupKind() == object.Namespace && live.Name() == r.Release.Namespace && !r.Uninstalls:
		return "it holds the record of the release"
	}
	return ""
}

// HasKeepPolicy reports whether an object has the annotation helm.sh/resource-policy: keep.
func HasKeepPolicy(o object.Object) bool {
	return object.IsKeepPolicy(o.Annotation(object.HelmResourcePolicyAnnotation))
}

// isOlder reports whether an object existed before the time began, or was created by hand. It is false for the zero
// time. The server's timestamps have whole seconds.
func isOlder(live object.Object, began time.Time) bool {
	created, _ := time.Parse(time.RFC3339, live.String("metadata", "creationTimestamp")) // A missing timestamp counts as old.
	return !began.IsZero() && (created.Before(began.Truncate(time.Second)) || ownership.IsCreatedByInteractiveTool(live))
}
