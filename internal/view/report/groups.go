package report

import (
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// taskChanges is a task with the changes that a report lists under it in one place, as indexes in Run.entries.
type taskChanges struct {
	Section
	indexes []int
}

// splitOffCRDs separates each task's CRDs from its other changes. A task that only changes CRDs is only in the second list.
func (r Run) splitOffCRDs() (others, crds []taskChanges) {
	index := 0
	for _, s := range r.acting() {
		byIsCRD := map[bool][]int{}
		for _, e := range s.Changes {
			byIsCRD[isCRD(e)] = append(byIsCRD[isCRD(e)], index)
			index++
		}
		if len(byIsCRD[true]) > 0 {
			crds = append(crds, taskChanges{s, byIsCRD[true]})
		}
		if len(byIsCRD[false]) > 0 || s.Failed {
			others = append(others, taskChanges{s, byIsCRD[false]})
		}
	}
	return others, crds
}

// diffGroup is the changes that text and Markdown show under one heading.
type diffGroup struct {
	title    string
	isHidden bool
	entries  []change.Entry
}

// diffGroups returns each task's changes, and after all of them each task's CRDs. rest is what gatherRepeats has left.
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

// summaryOrDiff returns what text and Markdown show of a change. The diff of a CRD can have thousands of lines.
func summaryOrDiff(e change.Entry) (summary []string, diff string) {
	switch {
	case e.Schema != nil:
		return e.Schema.SummaryLines(), ""
	case isCRD(e) && e.Action == mutation.Delete:
		return nil, ""
	}
	return nil, e.Diff
}
