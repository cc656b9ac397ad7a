package task

import (
	"strings"

	"github.com/hawser-k8s/hawser/internal/change"
)

// ShowOne reports the change, or nil, of a task about one object. In diff mode before and after are
// mappings of the changed fields, since playbooks read them.
func (t *Task) ShowOne(result Result, c *change.Change) {
	if c != nil {
		t.record(result, []change.Change{*c})
	}
	if t.Diff {
		result["diff"] = FieldDiff(c)
	}
}

// ShowMany reports the changes of a task about several objects, in diff mode as a list that stock
// Ansible prints.
func (t *Task) ShowMany(result Result, changes []change.Change) {
	t.record(result, changes)
	if !t.Diff {
		return
	}
	diffs := make([]map[string]any, len(changes))
	for i, c := range changes {
		diffs[i] = diffEntry(c, change.YAML(c.Before), change.YAML(c.After))
	}
	result["diff"] = diffs
}

// FieldDiff is the diff of one object as mappings of the changed fields; that of nil is empty.
func FieldDiff(c *change.Change) map[string]any {
	if c == nil {
		return map[string]any{}
	}
	before, after := c.Fields()
	return diffEntry(*c, before, after)
}

func diffEntry(c change.Change, before, after any) map[string]any {
	entry := map[string]any{"before": before, "after": after, "before_header": c.String(), "after_header": c.String()}
	switch c.Action {
	case change.Create:
		entry["before_header"] = c.String() + " (absent)"
	case change.Delete:
		entry["after_header"] = c.String() + " (deleted)"
	}
	if remarks := c.Remarks(); len(remarks) > 0 {
		entry["prepared"] = c.String() + ": " + strings.Join(remarks, "; ") + "\n"
	}
	return entry
}

// record hands the changes to the report callback, which can only see results.
func (t *Task) record(result Result, changes []change.Change) {
	if t.Report && len(changes) > 0 {
		result["hawser_changes"] = change.Entries(changes)
	}
}
