package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// minRepeats is the number of objects that must have the same edit before the report shows that edit only once.
const minRepeats = 3

// RepeatedEdit is a set of identical edits made to several objects, such as a new chart version label, which the report
// shows only once.
type RepeatedEdit struct {
	Diff    string                   `json:"diff"` // the edits, each under a header with its field path
	Objects []ObjectWithRepeatedEdit `json:"objects"`

	excerpts []change.Hunk // the same edits as in Diff, as separate hunks
}

// ObjectWithRepeatedEdit is one of the objects that share a repeated edit.
type ObjectWithRepeatedEdit struct {
	object.Ref
	Cluster string `json:"cluster,omitempty"`

	entry int // the index of the object's change in Run.entries
}

// String returns the object's kind and name, followed by its cluster if the run uses several.
func (o ObjectWithRepeatedEdit) String() string {
	return change.WithClusterName(o.Ref.String(), o.Cluster)
}

// gatherRepeats finds the edits that several updates share. It returns those, and the entries with only their remaining
// edits in Diff. An entry with no remaining edits and no notes gets the action None.
func gatherRepeats(entries []change.Entry) (repeats []RepeatedEdit, rest []change.Entry) {
	edits, entryIndexes := distinctEdits(entries)
	byEntries := map[string]int{}
	for _, edit := range edits {
		if len(entryIndexes[edit.EqualityKey]) < minRepeats {
			continue
		}
		key := fmt.Sprint(entryIndexes[edit.EqualityKey])
		if _, known := byEntries[key]; !known {
			byEntries[key] = len(repeats)
			var objects []ObjectWithRepeatedEdit
			for _, i := range entryIndexes[edit.EqualityKey] {
				objects = append(objects, ObjectWithRepeatedEdit{entries[i].Ref, entries[i].Cluster, i})
			}
			repeats = append(repeats, RepeatedEdit{Objects: objects})
		}
		repeat := &repeats[byEntries[key]]
		repeat.Diff += "@@ " + edit.Excerpt.Path + " @@\n" + edit.Excerpt.Lines.String()
		repeat.excerpts = append(repeat.excerpts, edit.Excerpt)
	}
	for _, e := range entries {
		isRepeated := func(edit change.Edit) bool { return canRepeat(e) && len(entryIndexes[edit.EqualityKey]) >= minRepeats }
		rest = append(rest, withoutEdits(e, isRepeated))
	}
	return repeats, rest
}

func isCRD(e change.Entry) bool { return e.GroupKind() == object.CRD }

func canRepeat(e change.Entry) bool { return e.Action == mutation.Update && !isCRD(e) }

// distinctEdits returns one example of each distinct edit, and for each edit's EqualityKey the indexes of the entries that
// have it.
func distinctEdits(entries []change.Entry) (edits []change.Edit, entryIndexes map[string][]int) {
	entryIndexes = map[string][]int{}
	for i, e := range entries {
		for _, edit := range e.Edits {
			known := entryIndexes[edit.EqualityKey]
			if !canRepeat(e) || edit.EqualityKey == "" || len(known) > 0 && known[len(known)-1] == i {
				continue
			}
			if len(known) == 0 {
				edits = append(edits, edit)
			}
			entryIndexes[edit.EqualityKey] = append(known, i)
		}
	}
	return edits, entryIndexes
}

func withoutEdits(e change.Entry, isRepeated func(change.Edit) bool) change.Entry {
	if len(e.Edits) == 0 {
		return e
	}
	e.Edits = slices.DeleteFunc(slices.Clone(e.Edits), isRepeated)
	var diff strings.Builder
	for _, hunk := range e.Hunks(e.Edits) {
		diff.WriteString(hunk.String())
	}
	if e.Diff = diff.String(); e.Diff == "" && len(e.Notes) == 0 {
		e.Action = mutation.None
	}
	return e
}
