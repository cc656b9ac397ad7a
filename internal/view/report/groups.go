package report

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// diffGroup is the changes that text and Markdown show under one heading.
type diffGroup struct {
	title    string
	isHidden bool
	entries  []change.Entry
}

// diffGroups returns each task's changes, and after all of them each task's CRDs. rest is what gatherRepeats has left.
func (r Run) diffGroups(rest []change.Entry) (groups []diffGroup) {
	var last []diffGroup
	for _, section := range r.Tasks {
		own, crds := diffGroup{isHidden: section.Hidden}, diffGroup{title: "CRDs", isHidden: section.Hidden}
		if !r.isCommand {
			own.title, crds.title = section.title(), "CRDs: "+section.title()
		}
		for _, e := range rest[:len(section.Changes)] {
			switch {
			case isCRD(e):
				crds.entries = append(crds.entries, e)
			case e.Action != mutation.None:
				own.entries = append(own.entries, e)
			}
		}
		rest = rest[len(section.Changes):]
		if len(own.entries) > 0 {
			groups = append(groups, own)
		}
		if len(crds.entries) > 0 {
			last = append(last, crds)
		}
	}
	return append(groups, last...)
}

// summaryOrDiff returns what text and Markdown show of a change. The diff of a CRD can have thousands of lines.
func summaryOrDiff(e change.Entry) (summary []string, diff string) {
	switch {
	case e.Schema != nil:
		return e.Schema.Lines(), ""
	case isCRD(e) && e.Action == mutation.Delete:
		return nil, ""
	}
	return nil, e.Diff
}
