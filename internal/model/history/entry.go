package history

import (
	"strconv"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/helmrecord"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// Source is the module call that made a write, with the settings that decide how the write may be shown.
type Source struct {
	// Call identifies the call, and sorts the calls of a run by the time at which the controller started them.
	Call         string        `json:"call"`
	Task         string        `json:"task"`
	Host         string        `json:"host,omitempty"`
	NoLog        bool          `json:"noLog,omitempty"`
	HiddenFields []object.Path `json:"hidden,omitempty"`
}

// Entry is one write of a run, with all that is needed to reverse it and to report it.
type Entry struct {
	Source Source     `json:"source"`
	Ref    object.Ref `json:"object"`
	// Stored is the API server's time when the entry was stored, just before its write was sent.
	Stored time.Time `json:"stored,omitzero"`

	Action       mutation.Action `json:"action"`
	IsDeletion   bool            `json:"removes,omitempty"`
	Orphans      bool            `json:"orphans,omitempty"`
	Subresource  string          `json:"subresource,omitempty"`
	SetsStatus   bool            `json:"setsStatus,omitempty"`
	FieldManager string          `json:"manager,omitempty"`
	IsApply      bool            `json:"applies,omitempty"`
	// IsNotStored marks a request that leaves no object behind, such as a TokenRequest.
	IsNotStored bool `json:"notStored,omitempty"`
	// KeepsRecordElsewhere marks a write by Helm whose revision is not recorded in the cluster, as with HELM_DRIVER=sql.
	KeepsRecordElsewhere bool `json:"recordElsewhere,omitempty"`

	// These fields have the meaning that they have in a [journal.Entry].
	IsBookkeeping    bool   `json:"bookkeeping,omitempty"`
	IsReleaseSummary bool   `json:"summary,omitempty"`
	IsHelmWrite      bool   `json:"ofRelease,omitempty"`
	HookEvents       string `json:"hook,omitempty"`
	Position         int    `json:"position,omitempty"`

	Before  object.Object               `json:"before,omitempty"`
	Cascade *mutation.CascadedDeletions `json:"cascade,omitempty"`
	// Dependants has the content of the objects that were deleted along with this one, as far as they can be made again.
	Dependants []object.Object `json:"dependants,omitempty"`
	// Orphaned has the identities and the ownerReferences of the dependants that a deletion has left without their owner.
	Orphaned []object.Object `json:"orphaned,omitempty"`
	// IsCascaded marks the entry that an undo derives for one of the Dependants.
	IsCascaded bool `json:"-"`
	// Revision is set if the object is the record of a Helm revision.
	Revision *Revision `json:"revision,omitempty"`

	Result
}

// Result is the part of an Entry that changes once the write has been answered.
type Result struct {
	// Number is the entry's index among those of its call.
	Number  int                  `json:"number"`
	Outcome journal.WriteOutcome `json:"outcome"`
	// After is the object as the server returned it. While the write is in doubt, it is the object as it was asked for.
	After object.Object `json:"after,omitempty"`
}

// Revision describes a write to the record of a Helm revision. A record can take a megabyte, so an Entry has its content
// only if the write deletes it.
type Revision struct {
	Release string `json:"release"`
	Number  int    `json:"number"`
	// DeployedAt tells the revision from another of the same number; see [helmrecord.DeployedAt].
	DeployedAt string `json:"deployedAt"`
	// StatusBefore is "" if the write creates the record, and StatusAfter is "" if it deletes the record.
	StatusBefore string `json:"statusBefore,omitempty"`
	StatusAfter  string `json:"statusAfter,omitempty"`
}

// NewEntry returns the entry of a write that is about to be sent. e is its entry in the journal.
func NewEntry(source Source, m mutation.Mutation, e journal.Entry) Entry {
	entry := Entry{
		Source: source, Ref: e.Ref, Action: e.Action, IsDeletion: e.IsDeletion, Orphans: e.OrphansDependants, Subresource: e.Subresource,
		SetsStatus: e.SetsStatus, FieldManager: m.FieldManager, IsApply: m.IsApply(), IsNotStored: !m.Resource.SupportsGet(),
		IsBookkeeping: e.IsBookkeeping, IsReleaseSummary: e.IsReleaseSummary, IsHelmWrite: e.IsHelmWrite, HookEvents: e.HookEvents,
		KeepsRecordElsewhere: m.KeepsRecordElsewhere,
		Position:             e.Position, Before: m.Live, Cascade: e.Cascade, Result: Result{Outcome: journal.InDoubt,
			After: requested(m, e)},
	}
	if entry.Revision = RevisionOf(entry.Before, entry.After); entry.isHelmsOwnRecord() {
		entry.After = nil
		if !entry.IsDeletion {
			entry.Before = nil
		}
	}
	return entry
}

// requested returns the object as a write asks for it, with the fields that a server-side apply leaves alone.
func requested(m mutation.Mutation, e journal.Entry) object.Object {
	if e.IsDeletion {
		return nil
	}
	after := m.Target
	if after == nil || m.IsApply() && m.Live != nil {
		after, _ = predict.ObjectAfterWrite(m.Live, m) // If the patch cannot be applied locally, the server will reject it too.
	}
	if after = after.Copy(); after == nil {
		return m.Live
	}
	for _, path := range e.Request.DroppedPaths {
		if path != nil && after.List(path[:len(path)-1]...) == nil { // Deleting a list item would move the items after it.
			after.Delete(path...)
		}
	}
	after.MergeStringDataIntoData()
	return after
}

// RevisionOf describes a write by the object's states before and after it. It returns nil unless the object is the record
// of a Helm revision.
func RevisionOf(before, after object.Object) *Revision {
	record := after
	if after == nil {
		record = before
	}
	if !helmrecord.Is(record) {
		return nil
	}
	number, _ := strconv.Atoi(record.Label("version")) // Helm ignores a record without a number, and 0 matches no revision.
	return &Revision{
		Release: record.Label("name"), Number: number, DeployedAt: helmrecord.DeployedAt(record),
		StatusBefore: before.Label("status"), StatusAfter: after.Label("status"),
	}
}

func (e Entry) isHelmsOwnRecord() bool { return e.Revision != nil && e.IsBookkeeping }

// ResultOf returns the result of the entry's write, given its completed entry in the journal.
func (e Entry) ResultOf(done journal.Entry) Result {
	result := Result{Number: e.Number, Outcome: done.Outcome}
	switch {
	case done.Outcome != journal.Written || e.IsDeletion || e.isHelmsOwnRecord() || e.IsNotStored:
	case done.After != nil:
		result.After = done.After
	default: // The journal keeps no content for a bookkeeping object.
		result.After = done.Response
	}
	return result
}

// Creates reports whether the write creates its object.
func (e Entry) Creates() bool {
	if e.Revision != nil {
		return e.Revision.StatusBefore == ""
	}
	return e.Before == nil && !e.IsDeletion
}

// ForJournal converts the entry to an entry of a journal, from which a report can be made.
func (e Entry) ForJournal() journal.Entry {
	converted := journal.Entry{
		Number: e.Number, Ref: e.Ref, Action: e.Action, IsDeletion: e.IsDeletion, IsBookkeeping: e.IsBookkeeping,
		OrphansDependants: e.Orphans, IsReleaseSummary: e.IsReleaseSummary, Subresource: e.Subresource, SetsStatus: e.SetsStatus,
		ReportDetails: mutation.ReportDetails{Position: e.Position, IsHelmWrite: e.IsHelmWrite, HookEvents: e.HookEvents},
		Cascade:       e.Cascade, Result: journal.Result{Outcome: e.Outcome},
	}
	if !e.IsBookkeeping {
		converted.Before, converted.After = e.Before, e.After
		converted.Request.Object = e.After
	}
	if e.IsApply {
		converted.ApplyManager = e.FieldManager
	}
	return converted
}
