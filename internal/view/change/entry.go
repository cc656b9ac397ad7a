package change

import (
	"strings"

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
	Impact
}

// String names the object, and its cluster if the run reaches several.
func (e Entry) String() string { return InCluster(e.Ref.String(), e.Cluster) }

// InCluster adds the name of a cluster to a text, unless that name is "".
func InCluster(text, cluster string) string {
	if cluster == "" {
		return text
	}
	return text + " [" + cluster + "]"
}

// Entries renders changes.
func Entries(changes []Change) []Entry {
	entries := make([]Entry, 0, len(changes))
	for _, c := range changes {
		lines := compare(YAML(c.Before), YAML(c.After))
		entry := Entry{
			Ref:       c.Ref,
			Action:    c.Action,
			Predicted: c.Predicted != "",
			Notes:     append([]string{}, c.Remarks()...),
			Diff:      lines.Hunks(),
			Impact:    c.Impact,
		}
		if c.Action == mutation.Update {
			entry.Places = places(lines)
		}
		entries = append(append(entries, entry), c.lostToUpdate()...)
	}
	return entries
}

// Counted returns the entries of changes with their actions alone, for a summary that needs no diffs.
func Counted(made []mutation.Change) (entries []Entry) {
	for _, c := range made {
		shown := Change{Ref: c.Ref, Action: c.Action, Impact: Impact{Cascade: lossesOf(c.Cascade)}}
		entries = append(append(entries, Entry{Action: c.Action}), shown.lostToUpdate()...)
	}
	return entries
}

// places reads the indentation of a whole diff. A list's item is named by its first line.
func places(lines Lines) (found []string) {
	type parent struct {
		depth int
		name  string
	}
	var parents []parent
	enter := func(depth int) {
		for len(parents) > 0 && parents[len(parents)-1].depth >= depth {
			parents = parents[:len(parents)-1]
		}
	}
	for i, line := range lines {
		content := line.Text[indentation(line.Text):]
		depth := 2 * (len(line.Text) - len(strings.TrimLeft(line.Text, " ")))
		isItem := strings.HasPrefix(strings.TrimLeft(line.Text, " "), "- ")
		if isItem { // A list is indented as its key is.
			depth++
		}
		if content != "" {
			enter(depth)
		}
		if line.Sign != ' ' && (i == 0 || lines[i-1].Sign == ' ') {
			var place strings.Builder
			for _, p := range parents {
				place.WriteString(p.name)
			}
			found = append(found, strings.TrimPrefix(place.String(), "."))
		}
		if isItem {
			parents = append(parents, parent{depth, "[" + strings.TrimSuffix(content, ":") + "]"})
		} else if key, _, isKey := strings.Cut(content, ":"); isKey {
			parents = append(parents, parent{depth, "." + key})
		}
	}
	return found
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
