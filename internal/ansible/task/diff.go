package task

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Changes returns the changes that the task's writes have made so far.
func (t *Task) Changes() []mutation.Change { return journal.NetChanges(t.call.Log.Entries()) }

// AddSingleDiff adds a diff to the result of a task about one object, if diff mode is on. Its before and after are maps of
// the changed fields, because playbooks read them.
func (t *Task) AddSingleDiff(result Result) {
	if !t.Diff {
		return
	}
	result["diff"] = t.FieldDiff(nil)
	for _, made := range t.Changes() {
		result["diff"] = t.FieldDiff(&made)
	}
}

// AddDiffList adds a diff to the result of a task about several objects, if diff mode is on. It is a list, which Ansible's
// default callback prints.
func (t *Task) AddDiffList(result Result) {
	if !t.Diff {
		return
	}
	changes := t.DisplaySettings.MaskAndDiffAll(t.Changes())
	diffs := make([]map[string]any, len(changes))
	for i, c := range changes {
		diffs[i] = diffEntry(c, change.YAML(c.Before), change.YAML(c.After))
	}
	result["diff"] = diffs
}

// FieldDiff returns one change as an Ansible diff whose before and after are maps of the changed fields. It is empty
// for nil.
func (t *Task) FieldDiff(made *mutation.Change) map[string]any {
	if made == nil {
		return map[string]any{}
	}
	c := t.DisplaySettings.MaskAndDiff(*made)
	before, after := c.ChangedFields()
	entry := diffEntry(c, before, after)
	if files := c.FileDiff(); files != "" { // Ansible prints a map as JSON, which puts a whole file on one line.
		remarks, _ := entry["prepared"].(string)
		entry["prepared"] = remarks + c.String() + ", line by line:\n" + files
	}
	return entry
}

func diffEntry(c change.Change, before, after any) map[string]any {
	entry := map[string]any{"before": before, "after": after, "before_header": c.String(), "after_header": c.String()}
	switch c.Action {
	case mutation.Create:
		entry["before_header"] = c.String() + " (absent)"
	case mutation.Delete:
		entry["after_header"] = c.String() + " (deleted)"
	}
	if remarks := c.AllNotes(); len(remarks) > 0 {
		entry["prepared"] = c.String() + ": " + strings.Join(remarks, "; ") + "\n"
	}
	return entry
}
