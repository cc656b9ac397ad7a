package change

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hawser-k8s/hawser/internal/object"
)

// Entry is a Change rendered for a reader: what the text, Markdown and JSON views are made of.
type Entry struct {
	object.Ref
	Action    Action   `json:"action"`
	Predicted bool     `json:"predicted"`
	Notes     []string `json:"notes"`
	Diff      string   `json:"diff"` // the hunks of a unified diff, without its two header lines
}

// Entries renders changes.
func Entries(changes []Change) []Entry {
	entries := make([]Entry, len(changes))
	for i, c := range changes {
		diff := udiff.Unified("", "", YAML(c.Before), YAML(c.After))
		if start := strings.Index(diff, "@@"); start >= 0 {
			diff = diff[start:]
		}
		entries[i] = Entry{Ref: c.Ref, Action: c.Action, Predicted: c.Predicted, Notes: append([]string{}, c.Remarks()...), Diff: diff}
	}
	return entries
}
