package task

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Changes returns what the task's writes so far add up to.
func (t *Task) Changes() []mutation.Change { return journal.Changes(t.call.Log.Entries()) }

// ShowOne adds the diff of a task about one object, in diff mode. Its before and after are mappings of
// the changed fields, since playbooks read them.
func (t *Task) ShowOne(result Result) {
	if !t.Diff {
		return
	}
	result["diff"] = t.FieldDiff(nil)
	for _, made := range t.Changes() {
		result["diff"] = t.FieldDiff(&made)
	}
}

// ShowMany adds the diff of a task about several objects, in diff mode, as a list that stock Ansible prints.
func (t *Task) ShowMany(result Result) {
	if !t.Diff {
		return
	}
	changes := t.View.ShowAll(t.Changes())
	diffs := make([]map[string]any, len(changes))
	for i, c := range changes {
		diffs[i] = diffEntry(c, change.YAML(c.Before), change.YAML(c.After))
	}
	result["diff"] = diffs
}

// FieldDiff is the diff of one object as mappings of the changed fields; that of nil is empty.
func (t *Task) FieldDiff(made *mutation.Change) map[string]any {
	if made == nil {
		return map[string]any{}
	}
	c := t.View.Show(*made)
	before, after := c.Fields()
	entry := diffEntry(c, before, after)
	if files := c.Files(); files != "" { // Ansible prints a mapping as JSON, with each file on one line.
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
	if remarks := c.Remarks(); len(remarks) > 0 {
		entry["prepared"] = c.String() + ": " + strings.Join(remarks, "; ") + "\n"
	}
	return entry
}
