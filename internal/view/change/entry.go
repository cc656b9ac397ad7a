package change

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Entry is a Change rendered for a reader: what reports are made of.
type Entry struct {
	object.Ref
	// Cluster names the object's cluster, in a run that reaches several.
	Cluster   string          `json:"cluster,omitempty"`
	Action    mutation.Action `json:"action"`
	Predicted bool            `json:"predicted"`
	Notes     []string        `json:"notes"`
	Diff      string          `json:"diff"` // the hunks of a unified diff, without its two header lines
	// Places has, for each run of changed lines in an update's Diff, the fields that lead to it.
	Places []string `json:"places,omitempty"`
	// Paths has, for each hunk in the Diff of an update or a recreation, the field that all its edits are in.
	Paths []string `json:"paths,omitempty"`
	// Edits are the changed lines of an update or a recreation, field by field.
	Edits []Edit `json:"-"`
	Impact
	// NetImpact is what the verdict says in the place of Impact, if the run changes the object several times.
	NetImpact *Impact `json:"-"`

	fields *fieldDiff // the lines that Edits refer to
}

// String names the object, and its cluster if the run reaches several.
func (e Entry) String() string { return WithClusterName(e.Ref.String(), e.Cluster) }

// WithClusterName adds the name of a cluster to a text, unless that name is "".
func WithClusterName(text, cluster string) string {
	if cluster == "" {
		return text
	}
	return text + " [" + cluster + "]"
}

// Entries renders changes.
func Entries(changes []Change) []Entry {
	entries := make([]Entry, 0, len(changes))
	for _, c := range changes {
		entry := Entry{
			Ref:       c.Ref,
			Action:    c.Action,
			Predicted: c.Predicted != "",
			Notes:     append([]string{}, c.Remarks()...),
			Impact:    c.Impact,
		}
		entry.setDiff(c.Before, c.After)
		entries = append(append(entries, entry), c.lostToUpdate()...)
	}
	return entries
}

func (e *Entry) setDiff(before, after object.Object) {
	if before == nil || after == nil {
		e.Diff = compare(YAML(before), YAML(after)).Hunks()
		return
	}
	e.fields = compareFields(e.Ref, before, after)
	e.Edits = e.fields.edits()
	e.Diff, e.Paths = e.fields.unified(e.Edits)
	if e.Action == mutation.Update {
		e.Places = e.fields.places()
	}
}

// Counted returns the entries of changes with their actions alone, for a summary that needs no diffs.
func Counted(made []mutation.Change) (entries []Entry) {
	for _, c := range made {
		shown := Change{Ref: c.Ref, Action: c.Action, Impact: Impact{Cascade: lossesOf(c.Cascade)}}
		entries = append(append(entries, Entry{Action: c.Action}), shown.lostToUpdate()...)
	}
	return entries
}

// Files returns the changed lines of the files in an update, or "" if no file changes.
func (c Change) Files() string {
	before, after := c.Fields()
	changesFile := false
	object.Rewrite(after, func(scalar any) any {
		text, _ := scalar.(string)
		changesFile = changesFile || isFile(text) && len(text) > longLine
		return scalar
	})
	if !changesFile || c.Before == nil {
		return ""
	}
	return compare(YAML(before), YAML(after)).Hunks()
}
