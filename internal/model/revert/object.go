package revert

import (
	"fmt"
	"slices"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ownership"
	"github.com/hawser-k8s/hawser/internal/model/predict"
)

// Object is all that some runs wrote to one object.
type Object struct {
	// Ref has the API version of the latest write.
	Ref object.Ref
	// Entries are in the order in which they were written.
	Entries []history.Entry
}

// Reversal is the state that takes back the writes to an object.
type Reversal struct {
	// Target is the live object with the writes taken back, or nil if the object should not exist. If it has another UID than
	// the live object, it is an object of that name which was deleted.
	Target object.Object
	// Conflicts describe the later changes that Target overwrites, each as the end of a sentence about the object.
	Conflicts []string
	// IsGone is set if the runs only edited the object, and somebody has deleted it since.
	IsGone bool
}

// Revert takes the writes back one by one, latest first, starting from the live object, which may be nil.
func (o Object) Revert(live object.Object) Reversal {
	r := Reversal{Target: mutation.WithoutServerNulls(live)}
	for _, e := range slices.Backward(o.Entries) {
		switch {
		case e.Before != nil && e.Before.UID() == "": // The user could not read the object, so Losses names it.
		case e.IsDeletion:
			r.revertDeletion(e)
		case e.Creates():
			r.revertCreation(e)
		default:
			r.revertUpdate(e)
		}
	}
	if r.IsGone {
		r.Conflicts = append(r.Conflicts, "it has been deleted since")
	}
	r.Target = r.Target.Copy()
	r.Conflicts = slices.Compact(r.Conflicts)
	return r
}

func (r *Reversal) revertUpdate(e history.Entry) {
	before, after := editedContent(e.Before, e.SetsStatus), editedContent(e.After, e.SetsStatus)
	if r.Target == nil {
		// An object that was being deleted, or that a controller replaces at will, was expected to go.
		r.IsGone = r.IsGone || !object.Equal(before, after) && !e.Before.IsTerminating() && !ownership.HasControllerOwner(e.Before)
		return
	}
	live := r.Target
	fields := fieldReversal{
		isInDoubt:     e.Outcome == journal.InDoubt,
		isControllers: func(path object.Path) bool { return ownership.IsLastWrittenByController(live, path) },
	}
	reverted, _ := fields.revert(nil, map[string]any(before), map[string]any(after), map[string]any(live)).(map[string]any)
	for _, path := range fields.conflicts {
		r.Conflicts = append(r.Conflicts, describeEdit(live, path))
	}
	r.Target = withManagersReverted(reverted, e)
}

func describeEdit(live object.Object, path object.Path) string {
	if manager := ownership.LastManagerToWrite(live, path, ""); manager != "" {
		return fmt.Sprintf("%s has been changed since, by %s", path, manager)
	}
	return fmt.Sprintf("%s has been changed since", path)
}

// countedAnnotations change with every write, whoever makes it, so they are neither reverted nor a conflict.
var countedAnnotations = []string{
	"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation", object.SetLastRunAnnotation,
}

// editedContent returns the part of an object in which a write's own edits can lie.
func editedContent(o object.Object, withStatus bool) object.Object {
	o = mutation.WithoutServerNulls(o).Copy()
	o.DropServerMetadata()
	for _, annotation := range countedAnnotations {
		o.DeleteWithEmptyParents("metadata", "annotations", annotation)
	}
	if !withStatus {
		delete(o, "status")
	}
	return o
}

func (r *Reversal) revertDeletion(e history.Entry) {
	switch isSame := r.Target.UID() == e.Before.UID(); {
	case isSame && r.Target.IsTerminating() && !e.Before.IsTerminating():
		r.Target = e.Before // A later write of the run has seen the object while it was being deleted.
	case isSame || e.Before.IsTerminating():
	case ownership.HasControllerOwner(e.Before) && (r.Target != nil || e.Ref.GroupKind() == "Pod"): // Its controller replaces it.
	case r.Target == nil:
		r.Target, r.IsGone = mutation.WithoutServerNulls(e.Before), false
	case object.DiffersIgnoringStatus(BodyForCreation(r.Target), BodyForCreation(e.Before)):
		if !predict.IsUntouchedDefaultServiceAccount(r.Target) {
			r.Conflicts = append(r.Conflicts, "it has been created again since, with other content")
		}
		r.Target = mutation.WithoutServerNulls(e.Before)
	}
}

func (r *Reversal) revertCreation(e history.Entry) {
	live := r.Target
	r.IsGone = false
	if live == nil {
		return
	}
	// The times have whole seconds, and a request can be retried for a minute or two.
	const tolerance, longestRequest = 2 * time.Second, 3 * time.Minute
	created, _ := time.Parse(time.RFC3339, live.String("metadata", "creationTimestamp")) // A missing timestamp counts as old.
	switch isKnown := e.Outcome == journal.Written && e.After.UID() != ""; {
	case isKnown && live.UID() != e.After.UID():
		r.Conflicts = append(r.Conflicts, "it has been deleted and created again since")
	case isKnown:
		for _, path := range laterEdits(e.After, live) {
			r.Conflicts = append(r.Conflicts, describeEdit(live, path))
		}
	case created.Before(e.Stored.Add(-tolerance)): // It was there already, so the server has refused to create it.
		return
	case created.After(e.Stored.Add(longestRequest)) || !hasRequestedData(live, e.After):
		r.Conflicts = append(r.Conflicts, "it is not known whether the run created it, and it differs from what the run asked for")
	}
	r.Target = nil
}

func hasRequestedData(live, requested object.Object) bool {
	for _, path := range []object.Path{{"metadata", "labels"}, {"data"}} {
		if wanted := requested.Map(path...); len(wanted) > 0 && !fulfils(live.Get(path...), wanted) {
			return false
		}
	}
	return true
}

// laterEdits returns the fields that people have set on an object since it was created, and that its deletion would lose.
// Metadata does not count, and nor does what controllers fill in. Any client that writes data counts as a person, unless it
// is evidently a controller.
func laterEdits(created, live object.Object) (paths []object.Path) {
	was, is := editedContent(created, false), editedContent(live, false)
	delete(was, "metadata")
	delete(is, "metadata")
	delete(was, "apiVersion")
	delete(is, "apiVersion")
	for _, path := range object.DifferingPaths(was, is) {
		isControlled := ownership.NonInteractiveFieldMatcher(live)
		if path[0] == "data" || path[0] == "binaryData" {
			isControlled = ownership.ControllerFieldMatcher(live)
		}
		// The server sets some fields without a manager, such as a pod's node. It names no manager at all for an object that was
		// created empty.
		isByClient := ownership.LastManagerToWrite(live, path, "") != "" || len(live.List(managedFields...)) == 0
		if is.Get(path...) != nil && isByClient && !isControlled(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
