package revert

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/history"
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
	conflict := cmp.Or(r.changeBetweenRuns(live, earlier), r.laterChange(live, earlier, wasInstalled))
	deleted := r.deletedAmong(earlier)
	restored := r.recordsToRestore(live, deleted, earlier, target)
	if !wasInstalled {
		reversal = r.revertToUninstalled(live, restored, earlier, target)
		reversal.Conflict = conflict
		return reversal
	}
	reversal.Conflict = conflict
	for _, old := range restored {
		reversal.Restore, live = append(reversal.Restore, old.Object), append(live, old)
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
		for _, e := range r.Entries {
			if id := identityOf(e.Revision); restoresRecord(e) && earlier[id] == "" && !e.IsBookkeeping {
				reversal.Loss = fmt.Sprintf("it keeps the record of revision %d, which the run created", id.number)
			}
		}
	case i < len(live):
		reversal.Operation = Rollback
	default:
		reversal.Operation = Upgrade
	}
	return reversal
}

// revertToUninstalled takes back a release that was not installed before the runs. target is the newest of the records that an
// earlier uninstall had kept, if there are any.
func (r Release) revertToUninstalled(live, restored []record, earlier map[identity]string, target identity) (reversal ReleaseReversal) {
	for _, old := range restored {
		reversal.Restore = append(reversal.Restore, helmrecord.WithStatus(old.Object, earlier[old.identity]))
	}
	isKept := slices.ContainsFunc(slices.Concat(live, restored), func(l record) bool { return l.identity == target })
	if len(earlier) > 0 && !isKept {
		reversal.Loss = "the kept records of its earlier uninstall"
	}
	last := newestOf(live)
	isOfRuns := slices.ContainsFunc(r.Entries, func(e history.Entry) bool { return identityOf(e.Revision) == last.identity })
	if last.Object != nil && (last.Label("status") != "uninstalled" || len(earlier) == 0 && isOfRuns) {
		reversal.Operation, reversal.KeepsHistory = Uninstall, isKept
	}
	return reversal
}

// recordsToRestore chooses among the deleted records. An old record that Helm has removed for history_max stays away, as it would
// after any rollback. So does a record that would take the place of a later install's, or count as newer than it.
func (r Release) recordsToRestore(live, deleted []record, earlier map[identity]string, target identity) []record {
	last := newestOf(live)
	return slices.DeleteFunc(slices.Clone(deleted), func(old record) bool {
		isNeeded := last.isUninstalled() || old.identity == target || !r.isDeletedByHelm(old.identity)
		outranksInstall := !last.isUninstalled() && earlier[last.identity] == "" && old.number > last.number
		return !isNeeded || outranksInstall || slices.ContainsFunc(live, func(l record) bool { return l.number == old.number })
	})
}

// restoresRecord reports whether a write creates the record of an earlier revision again. A new revision starts as pending.
func restoresRecord(e history.Entry) bool {
	return e.Creates() && !strings.HasPrefix(e.Revision.StatusAfter, "pending")
}

// statusesBefore returns the status that each revision had before the runs.
func (r Release) statusesBefore(live []record) map[identity]string {
	statuses, touched := map[identity]string{}, map[int]bool{}
	// A revision that the runs did not touch is older than they are if its number is below that of the first revision they
	// made or, in an uninstall, that of the revision they uninstalled. Without either, they only deleted some records.
	limit, lowestCreated := 0, math.MaxInt
	for _, e := range r.Entries {
		number := e.Revision.Number
		if restoresRecord(e) {
			touched[number] = true
			continue
		}
		if e.Creates() {
			lowestCreated = min(lowestCreated, number)
		} else if !touched[number] && number < lowestCreated { // A higher number is of a revision made between two runs.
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
		return e.IsDeletion && e.IsBookkeeping && identityOf(e.Revision) == id
	})
}
