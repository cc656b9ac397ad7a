package revert

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Release is all that some runs wrote to the records of one Helm release.
type Release struct {
	Namespace, Name string
	RecordKind      string // Secret or ConfigMap, depending on HELM_DRIVER
	Entries         []history.Entry
}

func (r Release) String() string { return "release " + r.Namespace + "/" + r.Name }

// Operation is the Helm operation that takes a release back.
type Operation int

// Upgrade takes the place of Rollback if the earlier revision's number now belongs to another revision, as after an uninstall
// and an install.
const (
	NoOperation Operation = iota
	Rollback
	Upgrade
	Install
	Uninstall
)

// ReleaseReversal says how to take a release back.
type ReleaseReversal struct {
	// Restore has the deleted records to create before the operation, newest first.
	Restore   []object.Object
	Operation Operation
	// Target is the record of the revision that the release had before the runs, or nil if it was not installed.
	Target object.Object
	// WasFailed is set if that revision had failed, so that the new revision must be marked as failed too.
	WasFailed bool
	// KeepsHistory is set if the release was uninstalled before the runs, and its records had been kept.
	KeepsHistory bool
	// Conflict describes what somebody has done to the release since, and Loss why it cannot go back. Each is the end of a
	// sentence about the release, or "".
	Conflict, Loss string
}

// identity tells revisions apart, also across an uninstall.
type identity struct {
	number     int
	deployedAt string
}

func identityOf(r *history.Revision) identity { return identity{r.Number, r.DeployedAt} }

// record is a live or a deleted record of a revision.
type record struct {
	object.Object
	identity
}

func recordOf(o object.Object) record { return record{o, identityOf(history.RevisionOf(o, nil))} }

func (r record) isUninstalled() bool { return isUninstalled(r.Label("status")) }

func isUninstalled(status string) bool {
	return status == "" || status == "uninstalled" || status == "uninstalling"
}

func newestOf(records []record) (newest record) {
	for _, r := range records {
		if r.number > newest.number {
			newest = r
		}
	}
	return newest
}

// Revert decides how to take the release back, given its live records.
func (r Release) Revert(liveRecords []object.Object) (reversal ReleaseReversal) {
	var live []record
	for _, o := range liveRecords {
		if helmrecord.Is(o) {
			live = append(live, recordOf(o))
		}
	}
	earlier := r.statusesBefore(live)
	var target identity
	for id := range earlier {
		if id.number > target.number {
			target = id
		}
	}
	wasInstalled := !isUninstalled(earlier[target])
	reversal.Conflict = r.laterChange(live, earlier, wasInstalled)
	deleted := r.deletedAmong(earlier)
	wasRemoved := newestOf(live).isUninstalled()
	if last := newestOf(live); !wasInstalled && last.Object != nil && last.Label("status") != "uninstalled" {
		reversal.Operation, reversal.KeepsHistory = Uninstall, len(earlier) > 0
	}
	for _, old := range deleted {
		// An old record that Helm has removed for history_max stays away, as it would after any rollback.
		isNeeded := wasRemoved || old.identity == target || !r.isDeletedByHelm(old.identity)
		if isNeeded && !slices.ContainsFunc(live, func(l record) bool { return l.number == old.number }) {
			reversal.Restore, live = append(reversal.Restore, old.Object), append(live, old)
		}
	}
	if !wasInstalled {
		return reversal
	}
	all := slices.Concat(live, deleted)
	i := slices.IndexFunc(all, func(candidate record) bool { return candidate.identity == target })
	if i < 0 {
		reversal.Loss = fmt.Sprintf("its revision %d, whose record has been deleted since; only its objects go back", target.number)
		return reversal
	}
	reversal.Target = all[i].Object
	reversal.WasFailed = earlier[target] != "deployed" && earlier[target] != "superseded"
	switch last := newestOf(live); {
	case last.isUninstalled():
		reversal.Operation = Install
	case (last.Label("status") == "deployed") != reversal.WasFailed && hasSameContent(last, all[i]) &&
		(last.Label("status") == earlier[target] || last.Label("status") == "failed" || !reversal.WasFailed):
	case i < len(live):
		reversal.Operation = Rollback
	default:
		reversal.Operation = Upgrade
	}
	return reversal
}

// statusesBefore returns the status that each revision had before the runs.
func (r Release) statusesBefore(live []record) map[identity]string {
	statuses, touched := map[identity]string{}, map[int]bool{}
	// A revision that the runs did not touch is older than they are if its number is below that of the first revision they
	// made or, in an uninstall, that of the revision they uninstalled. Without either, they only deleted some records.
	limit := 0
	for _, e := range r.Entries {
		number := e.Revision.Number
		if !touched[number] && !e.Creates() {
			statuses[identityOf(e.Revision)] = e.Revision.StatusBefore
		}
		if touched[number] = true; limit == 0 && !e.IsDeletion {
			limit = number
		}
	}
	for _, l := range live {
		if !touched[l.number] && (limit == 0 || l.number < limit) {
			statuses[l.identity] = l.Label("status")
		}
	}
	return statuses
}

// deletedAmong returns the records that the runs deleted of some revisions, newest first.
func (r Release) deletedAmong(revisions map[identity]string) (deleted []record) {
	for _, e := range slices.Backward(r.Entries) {
		id := identityOf(e.Revision)
		if _, isWanted := revisions[id]; isWanted && e.IsDeletion &&
			!slices.ContainsFunc(deleted, func(d record) bool { return d.identity == id }) {
			deleted = append(deleted, record{e.Before, id})
		}
	}
	slices.SortFunc(deleted, func(a, b record) int { return b.number - a.number })
	return deleted
}

func (r Release) isDeletedByHelm(id identity) bool {
	return slices.ContainsFunc(r.Entries, func(e history.Entry) bool {
		return e.IsDeletion && e.IsBookkeeping &&
			identityOf(e.Revision) == id
	})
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
		revision, _ := object.Decode(helmrecord.JSON(r.Object)) // Helm refuses to work with a record that cannot be decoded.
		parts := []any{revision.Get("chart", "metadata"), revision.Map("config"), revision["manifest"]}
		for _, hook := range revision.MapsAt("hooks") {
			parts = append(parts, hook["manifest"])
		}
		return parts
	}
	return a.identity == b.identity || object.Equal(content(a), content(b))
}
