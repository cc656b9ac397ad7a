package journal

import (
	"maps"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// transition is the value of one field before and after a write.
type transition struct{ before, after any }

// withOthersEdits returns before, plus the edits that other clients made between the given updates, so that those edits
// are not reported as the task's own change. For example, the node controller taints a node as soon as it is cordoned.
// Any field or list that one of the updates changed keeps its value from before.
func withOthersEdits(before, after object.Object, entries []Entry) object.Object {
	if len(entries) == 1 {
		return before
	}
	writes := make([]transition, len(entries))
	for i, e := range entries {
		writes[i] = transition{map[string]any(e.Before), map[string]any(e.ObjectAfter())}
	}
	merged, _ := mergeOthersEdits(map[string]any(before), map[string]any(after), writes).(map[string]any)
	return merged
}

func mergeOthersEdits(before, after any, writes []transition) any {
	written := false
	for _, w := range writes {
		written = written || !object.Equal(w.before, w.after)
	}
	if !written {
		return object.CopyValue(after)
	}
	earlier, wasMapping := before.(map[string]any)
	later, isMapping := after.(map[string]any)
	if !isMapping || !wasMapping && before != nil {
		return before
	}
	merged := map[string]any{}
	maps.Copy(merged, later)
	maps.Copy(merged, earlier)
	for key := range merged {
		inner := make([]transition, len(writes))
		for i, w := range writes {
			inner[i] = transition{field(w.before, key), field(w.after, key)}
		}
		if merged[key] = mergeOthersEdits(earlier[key], later[key], inner); merged[key] == nil {
			delete(merged, key)
		}
	}
	if before == nil && len(merged) == 0 {
		return nil
	}
	return merged
}

func field(value any, key string) any {
	mapping, _ := value.(map[string]any)
	return mapping[key]
}
