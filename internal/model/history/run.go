// Package history defines what a named history stores in a cluster: a Run for each playbook run or undo, and an Entry for
// each of its writes. Later releases must be able to read this package's JSON. Entries contain unmasked secrets, and the
// package does no I/O.
package history

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// FormatVersion is the version of the stored format. It must be increased whenever an older Hawser would misread a record.
const FormatVersion = 1

// DefaultMax is the number of runs that a history keeps unless the user gives another.
const DefaultMax = 10

// Name identifies a history within a cluster. Its Lease has the same namespace and name.
type Name struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// ParseName parses NAMESPACE/NAME.
func ParseName(text string) (Name, error) {
	namespace, name, _ := strings.Cut(text, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(name)) > 0 {
		return Name{}, fmt.Errorf("%q is not the name of a history; write NAMESPACE/NAME, such as deploy/site, "+
			"each with at most 63 lower-case letters, digits and dashes", text)
	}
	return Name{namespace, name}, nil
}

func (n Name) String() string { return n.Namespace + "/" + n.Name }

// Outcome says how a run ended.
type Outcome string

// The outcomes of a run. A run that was killed keeps the outcome Unfinished, like a run that is still going.
const (
	Unfinished  Outcome = ""
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"
	Interrupted Outcome = "interrupted"
	// Partial is the outcome of an undo that did all it could, when part of the run cannot come back or was left in place.
	Partial Outcome = "partial"
)

// Run describes one run of a playbook, or one undo. It is stored before the run's first write, and completed at its end.
type Run struct {
	// ID is random. It ties the run's entries to it, and is part of the name under which the run holds the lock.
	ID       string    `json:"id"`
	Number   int       `json:"number"`
	Started  time.Time `json:"started"`
	User     string    `json:"user"`
	Playbook string    `json:"playbook,omitempty"`
	Commit   string    `json:"commit,omitempty"`
	// Undoes is set if the run is an undo.
	Undoes Range `json:"undoes,omitzero"`
	// Max is the number of runs to keep once this run has ended. 0 keeps all.
	Max int `json:"max"`

	FinalStatus
	Counts Counts `json:"counts"`
	// FinalBatch is the ID of the one Batch that replaced the run's other batches at its end.
	FinalBatch string `json:"finalBatch,omitempty"`
}

// FinalStatus is what is only certain once a run has ended. Until then, the lists say what the run's plan allows it to do.
type FinalStatus struct {
	Outcome Outcome `json:"outcome,omitempty"`
	// Unguarded names the tasks that may have changed something without an Entry, such as shell commands.
	Unguarded []string `json:"unguarded,omitempty"`
	// OtherClusters names the other clusters that the run wrote to. Each has a history of its own.
	OtherClusters []string `json:"otherClusters,omitempty"`
}

// IsFailedOrUnguarded reports whether a user may want to undo a run that has ended so, even if it has no entries.
func (e FinalStatus) IsFailedOrUnguarded() bool {
	return e.Outcome != Succeeded || len(e.Unguarded) > 0
}

// Counts has the number of a run's changes for each action.
type Counts struct {
	Create   int `json:"create"`
	Update   int `json:"update"`
	Recreate int `json:"recreate"`
	Delete   int `json:"delete"`
}

// Range is the runs from one number to another, including both.
type Range struct {
	From int `json:"from"`
	To   int `json:"to"`
}

func (r Range) String() string {
	if r.From == r.To {
		return "run " + strconv.Itoa(r.From)
	}
	return fmt.Sprintf("runs %d to %d", r.From, r.To)
}

// Subject says what the run carried out: its playbook, or the undo of other runs.
func (r Run) Subject() string {
	if r.Undoes != (Range{}) {
		return "undo of " + r.Undoes.String()
	}
	return r.Playbook
}

// LockHolder returns the identity under which the run holds its history's Lease. Other runs show it to their users.
func (r Run) LockHolder() string {
	what := r.Playbook
	if what == "" {
		what = "undo"
	}
	return fmt.Sprintf("%s (%s, %s)", r.User, what, r.ID)
}

// undoSuffix ends the ID of an undo that follows its run at once, and that holds the lock under that run's name.
const undoSuffix = "-undo"

// NewUndoOnFailure returns the undo that takes the run back as soon as it has failed.
func (r Run) NewUndoOnFailure(now time.Time) Run {
	return Run{ID: r.ID + undoSuffix, Started: now.UTC().Truncate(time.Second), User: r.User}
}

// HoldsLock reports whether the run is the given holder of its history's Lease.
func (r Run) HoldsLock(holder string) bool {
	return strings.HasSuffix(holder, " "+strings.TrimSuffix(r.ID, undoSuffix)+")")
}

// IsUnfinishedUndo reports whether the run is an undo that failed, or was interrupted or killed.
func (r Run) IsUnfinishedUndo() bool {
	return r.Undoes != (Range{}) && r.Outcome != Succeeded && r.Outcome != Partial
}

// Encode returns the run as it is stored.
func (r Run) Encode() []byte {
	encoded, _ := json.Marshal(r) // Plain data cannot fail to encode.
	return encoded
}

// DecodeRun parses what [Run.Encode] returns.
func DecodeRun(encoded []byte) (r Run, err error) {
	if json.Unmarshal(encoded, &r) != nil || r.ID == "" || r.Number < 1 {
		return Run{}, ErrDamaged
	}
	return r, nil
}

// RangeToUndo returns the runs that an undo takes back. runs is sorted by number, and from is the number that the user gave,
// or 0. Without a number that is the latest run or, if the latest run is an unfinished undo, what that undo began.
func RangeToUndo(runs []Run, from int) (Range, error) {
	if len(runs) == 0 {
		return Range{}, ErrNoRuns
	}
	latest := runs[len(runs)-1]
	switch {
	case from != 0:
	case latest.IsUnfinishedUndo():
		from = latest.Undoes.From
	default:
		from = latest.Number
	}
	if from < runs[0].Number || from > latest.Number {
		return Range{}, &NoSuchRunError{from, Range{runs[0].Number, latest.Number}}
	}
	for i, next := len(runs)-1, latest.Number; next >= from; i, next = i-1, next-1 {
		if runs[i].Number != next {
			return Range{}, fmt.Errorf("the record of run %d has been deleted, so only the runs after it can be undone", next)
		}
	}
	return Range{from, latest.Number}, nil
}
