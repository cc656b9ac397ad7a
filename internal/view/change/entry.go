package change

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Entry is one change to an object as a report shows it, with its diff already rendered as text.
type Entry struct {
	object.Ref
	// Cluster is the name of the object's cluster. It is set only if the run uses several clusters.
	Cluster   string          `json:"cluster,omitempty"`
	Action    mutation.Action `json:"action"`
	Predicted bool            `json:"predicted"`
	Notes     []string        `json:"notes"`
	Diff      string          `json:"diff"` // the hunks of a unified diff, without its two header lines
	// RunPaths has one field path for each run of changed lines in an update's Diff: the field that contains those lines.
	RunPaths []string `json:"places,omitempty"`
	// HunkPaths has one field path for each hunk in the Diff of an update or a recreation: the field that contains all the
	// hunk's edits.
	HunkPaths []string `json:"paths,omitempty"`
	// Edits are the changed lines of an update or a recreation, grouped by field.
	Edits []Edit `json:"-"`
	Impact
	// NetImpact is set if the run changes the object several times. The report's summary then uses it in place of
	// Impact, so that a workload is not listed as restarting twice.
	NetImpact *Impact `json:"-"`

	fields *fieldDiff // the diff whose lines the Edits index
}

// String returns the object's kind and name, followed by its cluster if the run uses several.
func (e Entry) String() string { return WithClusterName(e.Ref.String(), e.Cluster) }

// WithClusterName returns "text [cluster]", or just text if cluster is empty.
func WithClusterName(text, cluster string) string {
	if cluster == "" {
		return text
	}
	return text + " [" + cluster + "]"
}

// RenderEntries renders the diff of each change. It adds a deletion entry for each dependent object that an update deletes.
func RenderEntries(changes []Change) []Entry {
	entries := make([]Entry, 0, len(changes))
	for _, c := range changes {
		entry := Entry{
			Ref:       c.Ref,
			Action:    c.Action,
			Predicted: c.PredictionReason != "",
			Notes:     append([]string{}, c.AllNotes()...),
			Impact:    c.Impact,
		}
		entry.setDiff(c.Before, c.After)
		entries = append(append(entries, entry), c.indirectDeletions()...)
	}
	return entries
}

func (e *Entry) setDiff(before, after object.Object) {
	if before == nil || after == nil {
		e.Diff = unifiedDiff(YAML(before), YAML(after))
		return
	}
	e.fields = compareFields(e.Ref, before, after)
	e.Edits = e.fields.edits()
	e.Diff, e.HunkPaths = e.fields.unified(e.Edits)
	if e.Action == mutation.Update {
		e.RunPaths = e.fields.runPaths()
	}
}

// EntriesForCounting returns entries that are only good for counting changes by action. It is faster than [RenderEntries],
// because it renders no diffs.
func EntriesForCounting(made []mutation.Change) (entries []Entry) {
	for _, c := range made {
		shown := Change{Ref: c.Ref, Action: c.Action, Impact: Impact{Cascade: summariseCascade(c.Cascade)}}
		entries = append(append(entries, Entry{Action: c.Action}), shown.indirectDeletions()...)
	}
	return entries
}

// FileDiff returns a line-by-line diff of an update that changes a long multi-line string, such as a file in a ConfigMap.
// It returns "" for any other change.
func (c Change) FileDiff() string {
	before, after := c.ChangedFields()
	changesFile := false
	object.ReplaceScalars(after, func(scalar any) any {
		text, _ := scalar.(string)
		changesFile = changesFile || isFile(text) && len(text) > longLine
		return scalar
	})
	if !changesFile || c.Before == nil {
		return ""
	}
	return unifiedDiff(YAML(before), YAML(after))
}
