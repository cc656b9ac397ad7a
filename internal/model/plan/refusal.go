package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Cause is the kind of a Refusal.
type Cause int

// The causes.
const (
	Unplanned    Cause = iota + 1 // the plan has no such write
	OtherAction                   // the plan does something else to the object
	OtherTask                     // the plan has the write, for another task or host
	Used                          // the run has made the planned write already
	Moved                         // a field that the write changes is no longer as the preview found it
	OtherValue                    // the write sets another value
	MoreToLose                    // its cascade has an object that the plan does not name
	CannotLook                    // its cascade cannot be found where the preview found it
	AfterRefusal                  // it destroys something after the run has left its plan
)

// Refusal is the guard's verdict on a write.
type Refusal struct {
	Cause  Cause
	Reason string

	found   string // "has changed", "has appeared" or "has gone", if that is why the object is refused
	planned int    // the number of the planned write that it comes nearest to, or 0
}

func (r *Refusal) Error() string { return r.Reason + "; make a new plan" }

func refuse(cause Cause, format string, args ...any) *Refusal {
	return &Refusal{Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

func otherValue(names []string) *Refusal {
	return refuse(OtherValue, "it would get another %s than the plan has", list(names))
}

func moved(names []string) *Refusal {
	refusal := refuse(Moved, "its %s has changed in the cluster since the plan was made", list(names))
	if slices.Contains(names, uidField) {
		refusal.Reason = "it has been deleted and created again since the plan was made"
	}
	refusal.found = "has changed"
	return refusal
}

func list(names []string) string {
	const mostShown = 5
	if len(names) > mostShown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostShown], ", "), len(names)-mostShown)
	}
	return strings.Join(names, ", ")
}
