package revert

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// changeBetweenRuns describes a revision that somebody else has made between two of the runs, or returns "". A revision that
// repeats the one before it is no change.
func (r Release) changeBetweenRuns(live []record, earlier map[identity]string) string {
	records, known := map[identity]record{}, maps.Clone(earlier)
	for _, l := range live {
		records[l.identity] = l
	}
	for _, e := range r.Entries {
		if e.IsDeletion {
			records[identityOf(e.Revision)] = recordOf(e.Before)
		}
	}
	for _, e := range r.Entries {
		id := identityOf(e.Revision)
		if _, isKnown := known[id]; e.Creates() {
			known[id] = e.Revision.StatusAfter
		} else if !isKnown {
			var previous identity
			for other := range known {
				if other.number < id.number && other.number > previous.number {
					previous = other
				}
			}
			if records[id].Object == nil || records[previous].Object == nil || !hasSameContent(records[id], records[previous]) {
				return fmt.Sprintf("revision %d has been made since", id.number)
			}
			known[id] = e.Revision.StatusBefore
		}
	}
	return ""
}

// laterChange describes what somebody else has done to the release since the runs, or returns "". A revision that repeats the
// one before it is no change.
func (r Release) laterChange(live []record, earlier map[identity]string, wasInstalled bool) string {
	left, leftStatus := identity{}, ""
	statuses := map[identity]string{}
	for _, e := range r.Entries {
		statuses[identityOf(e.Revision)] = e.Revision.StatusAfter
	}
	for id, status := range statuses {
		if status != "" && id.number > left.number {
			left, leftStatus = id, status
		}
	}
	known := slices.DeleteFunc(slices.Clone(live), func(l record) bool {
		_, isOfRuns := statuses[l.identity]
		return !isOfRuns && earlier[l.identity] == ""
	})
	switch last, lastKnown := newestOf(live), newestOf(known); {
	case last.isUninstalled():
		if wasInstalled && !isUninstalled(leftStatus) && !r.mayHaveUninstalled() {
			return "it has been uninstalled since"
		}
	case last.identity != lastKnown.identity && (lastKnown.Object == nil || last.Label("status") != "deployed" ||
		!hasSameContent(last, lastKnown)):
		return fmt.Sprintf("revision %d has been made since", last.number)
	}
	return ""
}

// mayHaveUninstalled reports whether the runs' last write was to replace an uninstalled release, and may not have been made.
func (r Release) mayHaveUninstalled() bool {
	last := r.Entries[len(r.Entries)-1]
	return last.Outcome == journal.InDoubt && slices.ContainsFunc(r.Entries, func(e history.Entry) bool {
		return isUninstalled(e.Revision.StatusAfter)
	})
}

// hasSameContent reports whether two revisions have the same chart version, values, manifest and hooks.
func hasSameContent(a, b record) bool {
	content := func(r record) []any {
		revision := helmrecord.Decode(r.Object) // Helm refuses to work with a record that cannot be decoded.
		parts := []any{revision.Get("chart", "metadata"), revision.Map("config"), revision["manifest"]}
		for _, hook := range revision.MapsAt("hooks") {
			parts = append(parts, hook["manifest"])
		}
		return parts
	}
	return a.identity == b.identity || object.Equal(content(a), content(b))
}
