package release

import (
	"cmp"

	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/helm/sdk"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Action is what is done to a release.
type Action string

// The actions.
const (
	None      Action = ""
	Install   Action = "install"
	Upgrade   Action = "upgrade"
	Repair    Action = "repair" // drift is corrected, with no new revision
	Rollback  Action = "rollback"
	Uninstall Action = "uninstall"
)

// Outcome is what happened. It is true also beside an error.
type Outcome struct {
	Action   Action
	Previous *revision.Revision // the newest one before, or nil
	Drift    []mutation.Drift
	// DriftWarnings are the warnings that were given about Drift.
	DriftWarnings []string
	sdk.Result
}

func unchanged(h revision.History) Outcome {
	return Outcome{Previous: h.Last(), Result: sdk.Result{Revision: h.Last()}}
}

// Releases describes the action, if there is one, for a report.
func (o Outcome) Releases() []mutation.Release {
	named := cmp.Or(o.Revision, o.Previous)
	if o.Action == None || !o.Changed || named == nil {
		return nil
	}
	one := mutation.Release{Namespace: named.Namespace, Name: named.Name, Action: string(o.Action)}
	if o.Action != Install && o.Previous != nil {
		one.From = revision.ChartName(o.Previous.Chart)
	}
	if o.Action != Uninstall && o.Revision != nil {
		one.To = revision.ChartName(o.Revision.Chart)
	}
	return []mutation.Release{one}
}

// summarise journals a change that stands for a revision that changes no object, so that the diff still says what happens.
// next is nil for an uninstall.
func (t *Target) summarise(previous, next *revision.Revision, reason string) error {
	describe := func(rev *revision.Revision) object.Object {
		if rev == nil {
			return nil
		}
		return mutation.ReleaseObject(t.Namespace, t.Name, int64(rev.Version), revision.ChartName(rev.Chart))
	}
	c := mutation.Between(describe(previous), describe(next))
	c.Notes = []string{"no object changes, but " + reason}
	return t.store.Summarise(c)
}
