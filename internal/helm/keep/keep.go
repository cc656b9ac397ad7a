// Package keep decides which objects of a release are not deleted, and says why. It does no I/O.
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

// Candidate is a live object that Helm would delete, or that it would overlook.
type Candidate struct {
	Live object.Object
	// Documents are the object as the revisions that may be in the cluster have it.
	Documents []revision.Document
	// LeftByFailure says that the revision from which Helm works lacks it, because an operation has failed.
	LeftByFailure bool
	// FailedSince is when the first revision that has it began, if none of those revisions succeeded.
	FailedSince time.Time
}

// Rules are what an upgrade, a rollback or an uninstall knows when it comes to delete.
type Rules struct {
	Release    revision.Release
	Uninstalls bool
	RollsBack  bool // to a stored revision, at the user's request
	// Manifest has the objects of the new revision as they have been written. Hooks and CRDs are those of the newest revision.
	Manifest, Hooks, CRDs []object.Object
	// CreatedByRun is set once a run has failed. Helm then deletes all that the new revision has and the
	// old one lacks, also what the run has only adopted, or never reached. No preview names that.
	CreatedByRun func(object.Ref) bool
	// Losses returns what the deletion of an object would take with it.
	Losses func(live object.Object) ([]mutation.Lost, error)
}

// Reasons says, by ID, why each candidate that is to stay does.
func (r Rules) Reasons(candidates []Candidate) map[string]string {
	reasons := map[string]string{}
	staying := slices.Clone(r.Manifest)
	judge := func(reason func(Candidate) string) (found bool) {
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
	// What stays may need more: a workload its claim, and the claim its volume and its namespace.
	for more := true; more; {
		more = judge(func(c Candidate) string { return r.neededBy(staying, c.Live) }) ||
			judge(func(c Candidate) string { return r.losesWithIt(staying, c.Live) })
	}
	return reasons
}

// ownReason looks at the candidate alone.
func (r Rules) ownReason(c Candidate) string {
	live := c.Live
	isIt := func(o object.Object) bool {
		inItsNamespace := live.Namespace() == "" || live.Namespace() == cmp.Or(o.Namespace(), r.Release.Namespace)
		return o.GroupKind() == live.GroupKind() && o.Name() == live.Name() && inItsNamespace
	}
	// Helm's uninstall leaves an object with any policy at all.
	hasPolicy := func(d revision.Document) bool {
		return d.Policy != nil && (r.Uninstalls || object.IsKeepPolicy(*d.Policy))
	}
	switch other := r.Release.OtherOwner(live); {
	case r.CreatedByRun != nil && !r.CreatedByRun(live.Ref()):
		return "it was there before this run"
	case Annotated(live) || slices.ContainsFunc(c.Documents, hasPolicy):
		return "it has the annotation " + object.HelmPolicy
	case other != "":
		return "it belongs to " + other
	case slices.ContainsFunc(r.CRDs, isIt):
		return "the chart has it in crds/"
	case r.RollsBack && live.GroupKind() == object.CRD: // Helm does not store subcharts.
		return "a subchart of that revision may have it in crds/"
	case slices.ContainsFunc(r.Hooks, isIt) && (!r.Uninstalls || c.LeftByFailure):
		return "it is now a hook of the release"
	case (r.Uninstalls || c.LeftByFailure) && !r.Release.Owns(live):
		return "it belongs to no release"
	case c.LeftByFailure && object.HoldsData(live.Ref()):
		return "a failed operation has left it, and it may hold data; delete it if it does not"
	case c.LeftByFailure && isOlder(live, c.FailedSince):
		return "it was there before the failed revision that adopted it"
	case live.GroupKind() == object.Namespace && live.Name() == r.Release.Namespace && !r.Uninstalls:
		return "it holds the record of the release"
	}
	return ""
}

// Annotated reports whether an object has the keep policy.
func Annotated(o object.Object) bool { return object.IsKeepPolicy(o.Annotation(object.HelmPolicy)) }

// isOlder is false for the zero time. The server's times are in whole seconds.
func isOlder(live object.Object, began time.Time) bool {
	created, _ := time.Parse(time.RFC3339, live.String("metadata", "creationTimestamp")) // A missing one counts as old.
	return !began.IsZero() && (created.Before(began.Truncate(time.Second)) || ownership.CreatedByHand(live))
}
