package script

import (
	"fmt"
	"strings"

	"github.com/hawser-k8s/hawser/internal/engine/endpoint"
	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// releaseWatcher observes the API writes of one helm command, to work out whether it installed, upgraded or removed a
// release.
type releaseWatcher struct {
	session *endpoint.Session
	verb    string

	previous, next object.Object // the Secrets or ConfigMaps that store the old and the new revision
	changed        bool          // the command changed an object other than a revision record
}

func (w *releaseWatcher) wrote(m mutation.Mutation, entry journal.Entry) {
	switch {
	case !m.IsBookkeeping:
		w.changed = w.changed || journal.NetChange(entry) != nil
	case m.Action == mutation.Create:
		w.next = m.Target
	// Helm updates the previous revision to mark it as superseded or uninstalling.
	case m.Live.Name() != w.next.Name() && !m.IsDeletion():
		w.previous = m.Live
	case w.previous == nil && w.next == nil:
		w.previous = m.Live
	}
}

// summarise returns what the command did to its release, for the report. If the chart or the values changed but no
// object did, it also records a change for the release itself. A new revision with the same chart and values, which
// helm upgrade always creates, is not a change.
func (w *releaseWatcher) summarise() ([]mutation.ReleaseChange, error) {
	before, after := helmrecord.Decode(w.previous), helmrecord.Decode(w.next)
	named := after
	if named == nil {
		named = before
	}
	if named == nil {
		return nil, nil
	}
	release := mutation.ReleaseChange{
		Namespace: named.String("namespace"), Name: named.String("name"), From: chartOf(before), To: chartOf(after),
	}
	switch {
	case after == nil:
		release.Action = "uninstall"
	case before == nil && after.Int("version") == 1:
		release.Action = "install"
	case w.verb == "rollback":
		release.Action = "rollback"
	default:
		release.Action = "upgrade"
	}
	if w.changed || release.From == release.To && object.Equal(before["config"], after["config"]) {
		return []mutation.ReleaseChange{release}, nil
	}
	describe := func(revision object.Object) object.Object {
		if revision == nil {
			return nil
		}
		return mutation.PlaceholderObjectForRelease(release.Namespace, release.Name, revision.Int("version"), chartOf(revision))
	}
	change := mutation.ChangeBetween(describe(before), describe(after))
	change.Notes = []string{fmt.Sprintf("no object changes, but the %s changes the release's chart or values", release.Action)}
	s, err := w.session.Store()
	if err == nil {
		err = s.RecordReleaseSummary(change)
	}
	return []mutation.ReleaseChange{release}, err
}

func chartOf(revision object.Object) string {
	return strings.Trim(revision.String("chart", "metadata", "name")+"-"+revision.String("chart", "metadata", "version"), "-")
}
