package report

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// taskChanges is a task with the changes that the report lists under it. The changes are indexes into the result of
// Run.entries.
type taskChanges struct {
	TaskReport
	indexes []int
}

// splitOffCRDs separates each task's CRD changes from its other changes. A task that changes only CRDs appears only in
// crds.
func (r Run) splitOffCRDs() (others, crds []taskChanges) {
	index := 0
	for _, s := range r.tasksWithChangesOrFailures() {
		var ofCRDs, ofOthers []int
		for _, e := range s.Changes {
			if isCRD(e) {
				ofCRDs = append(ofCRDs, index)
			} else {
				ofOthers = append(ofOthers, index)
			}
			index++
		}
		if len(ofCRDs) > 0 {
			crds = append(crds, taskChanges{s, ofCRDs})
		}
		if len(ofOthers) > 0 || s.Failed {
			others = append(others, taskChanges{s, ofOthers})
		}
	}
	return others, crds
}

// diffGroup is a group of changes that the text and Markdown reports show under one heading.
type diffGroup struct {
	title    string
	isHidden bool
	entries  []change.Entry
}

// diffGroups groups the changes by task, with the CRD changes of all tasks last. rest is the entries without their
// repeated edits, as gatherRepeats returns them.
func (r Run) diffGroups(rest []change.Entry) (groups []diffGroup) {
	add := func(task taskChanges, title string) {
		group := diffGroup{title: title, isHidden: task.Hidden}
		for _, i := range task.indexes {
			if rest[i].Action != mutation.None || isCRD(rest[i]) {
				group.entries = append(group.entries, rest[i])
			}
		}
		if len(group.entries) > 0 {
			groups = append(groups, group)
		}
	}
	others, crds := r.splitOffCRDs()
	for _, task := range others {
		if r.isCommand {
			add(task, "")
		} else {
			add(task, task.title())
		}
	}
	for _, task := range crds {
		if r.isCommand {
			add(task, "CRDs")
		} else {
			add(task, "CRDs: "+task.title())
		}
	}
	return groups
}

// summaryOrDiff returns what the text and Markdown reports show for a change: a summary for a CRD, whose diff can have
// thousands of lines, and otherwise the diff.
func summaryOrDiff(e change.Entry) (summary []string, diff string) {
	switch {
	case e.Schema != nil:
		return e.Schema.SummaryLines(), ""
	case isCRD(e) && e.Action == mutation.Delete:
		return nil, ""
	}
	return nil, e.Diff
}
