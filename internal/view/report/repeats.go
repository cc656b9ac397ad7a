package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// fewestRepeats is how many objects must share an edit for it to be shown once.
const fewestRepeats = 3

// Repeat is the edits that the same objects have.
type Repeat struct {
	Diff    string         `json:"diff"` // each edit, under its path
	Objects []RepeatObject `json:"objects"`

	excerpts []change.Hunk // the same as Diff
}

// RepeatObject is one of the objects that have a repeated edit.
type RepeatObject struct {
	object.Ref
	Cluster string `json:"cluster,omitempty"`

	entry int // the index of its change in Run.entries
}

// String names the object, and its cluster if the run reaches several.
func (o RepeatObject) String() string { return change.WithClusterName(o.Ref.String(), o.Cluster) }

// gatherRepeats returns the edits that several updates have, and the entries with their other edits as Diff, each hunk headed
// by its path. An entry of which nothing is left to say has no Action.
func gatherRepeats(entries []change.Entry) (repeats []Repeat, rest []change.Entry) {
	edits, holders := distinctEdits(entries)
	byHolders := map[string]int{}
	for _, edit := range edits {
		if len(holders[edit.Meaning]) < fewestRepeats {
			continue
		}
		key := fmt.Sprint(holders[edit.Meaning])
		if _, known := byHolders[key]; !known {
			byHolders[key] = len(repeats)
			var objects []RepeatObject
			for _, i := range holders[edit.Meaning] {
				objects = append(objects, RepeatObject{entries[i].Ref, entries[i].Cluster, i})
			}
			repeats = append(repeats, Repeat{Objects: objects})
		}
		repeat := &repeats[byHolders[key]]
		repeat.Diff += "@@ " + edit.Excerpt.Path + " @@\n" + edit.Excerpt.Lines.String()
		repeat.excerpts = append(repeat.excerpts, edit.Excerpt)
	}
	for _, e := range entries {
		rest = append(rest, without(e, func(edit change.Edit) bool { return canRepeat(e) && len(holders[edit.Meaning]) >= fewestRepeats }))
	}
	return repeats, rest
}

func isCRD(e change.Entry) bool { return e.GroupKind() == object.CRD }

func canRepeat(e change.Entry) bool { return e.Action == mutation.Update && !isCRD(e) }

// distinctEdits returns the first edit with each meaning, and for each meaning the indexes of the entries that have it.
func distinctEdits(entries []change.Entry) (edits []change.Edit, holders map[string][]int) {
	holders = map[string][]int{}
	for i, e := range entries {
		for _, edit := range e.Edits {
			known := holders[edit.Meaning]
			if !canRepeat(e) || edit.Meaning == "" || len(known) > 0 && known[len(known)-1] == i {
				continue
			}
			if len(known) == 0 {
				edits = append(edits, edit)
			}
			holders[edit.Meaning] = append(known, i)
		}
	}
	return edits, holders
}

func without(e change.Entry, isRepeated func(change.Edit) bool) change.Entry {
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
