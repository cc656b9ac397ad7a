package plan

import (
	"fmt"
	"slices"
	"strings"
)

// RefusalCause classifies why the guard refused a write.
type RefusalCause int

// These are the reasons for which the guard refuses a write.
const (
	Unplanned            RefusalCause = iota + 1 // the plan has no such write
	DifferentAction                              // the plan has a different action for the object
	DifferentTask                                // the plan has the write, but for another task
	AlreadyMade                                  // the run has already made the planned write
	LiveObjectChanged                            // a field that the write changes was modified in the cluster after the preview
	DifferentValue                               // the write sets a different value than the plan has
	UnplannedDependant                           // the write would delete a dependent object that the plan does not list
	CannotListDependants                         // a kind that the preview searched for dependants cannot be listed now
	DeletionAfterRefusal                         // the write deletes something after an earlier write was refused
)

// RefusalError is the error for a write that the approved plan does not allow.
type RefusalError struct {
	Cause  RefusalCause
	Reason string

	liveChange string // "has changed", "has appeared" or "has gone", if the live object caused the refusal
	planned    int    // the number of the closest planned write, or 0 if there is none
}

func (r *RefusalError) Error() string { return r.Reason + "; make a new plan" }

func refuse(cause RefusalCause, format string, args ...any) *RefusalError {
	return &RefusalError{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

func differentValueRefusal(names []string) *RefusalError {
	return refuse(DifferentValue, "it would get another %s than the plan has", joinFirstFew(names))
}

func liveChangeRefusal(names []string) *RefusalError {
	refusal := refuse(LiveObjectChanged, "its %s has changed in the cluster since the plan was made", joinFirstFew(names))
	if slices.Contains(names, uidField) {
		refusal.Reason = "it has been deleted and created again since the plan was made"
	}
	refusal.liveChange = "has changed"
	return refusal
}

func joinFirstFew(names []string) string {
	const mostShown = 5
	if len(names) > mostShown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostShown], ", "), len(names)-mostShown)
	}
	return strings.Join(names, ", ")
}
