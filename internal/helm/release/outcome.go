package release

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/helm/sdk"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Action is the operation that was carried out on a release.
type Action string

// The values of Action.
const (
	None      Action = ""
	Install   Action = "install"
	Upgrade   Action = "upgrade"
	Repair    Action = "repair" // drifted objects are corrected, without a new revision
	Rollback  Action = "rollback"
	Uninstall Action = "uninstall"
)

// Outcome describes what happened to a release. It is filled in even if the action failed.
type Outcome struct {
	Action   Action
	Previous *revision.Revision // the newest revision before the action, or nil
	Drift    []mutation.Drift
	// DriftWarnings are the warnings that were given about Drift.
	DriftWarnings []string
	sdk.Result
}

func unchanged(h revision.History) Outcome {
	return Outcome{Previous: h.Last(), Result: sdk.Result{Revision: h.Last()}}
}

// ReleaseChanges describes the action for the report. It is empty if nothing changed.
func (o Outcome) ReleaseChanges() []mutation.ReleaseChange {
	named := cmp.Or(o.Revision, o.Previous)
	if o.Action == None || !o.Changed || named == nil {
		return nil
	}
	one := mutation.ReleaseChange{Namespace: named.Namespace, Name: named.Name, Action: string(o.Action)}
	if o.Action != Install && o.Previous != nil {
		one.From = revision.ChartNameAndVersion(o.Previous.Chart)
	}
	if o.Action != Uninstall && o.Revision != nil {
		one.To = revision.ChartNameAndVersion(o.Revision.Chart)
	}
	return []mutation.ReleaseChange{one}
}

// recordReleaseChange adds a change of the release itself to the journal, for an action that changes no object. Without
// it, the diff would be empty although a revision is made. next is nil for an uninstall.
func (t *Manager) recordReleaseChange(previous, next *revision.Revision, reason string) error {
	describe := func(rev *revision.Revision) object.Object {
		if rev == nil {
			return nil
		}
		return mutation.PlaceholderObjectForRelease(t.Namespace, t.Name, int64(rev.Version), revision.ChartNameAndVersion(rev.Chart))
	}
	c := mutation.ChangeBetween(describe(previous), describe(next))
	c.Notes = []string{"no object changes, but " + reason}
	return t.store.RecordReleaseSummary(c)
}
