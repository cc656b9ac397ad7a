package ownership

import (
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// IsSetByAdmission reports whether the field at a path of live was set by an admission webhook or plugin. The server
// updates managedFields before admission runs, so no field manager owns such a field. record is the last applied
// manifest.
//
// It is always false for labels and annotations, because a webhook may add those only on creation and would not restore
// them. It is also false for a Secret's keys, whose manager may be listed under stringData.
func IsSetByAdmission(live, record object.Object, path object.Path) bool {
	entries := entriesOf(live)
	if len(entries) == 0 || slices.Contains(path, "metadata") || live.GroupKind() == object.Secret {
		return false
	}
	return !slices.ContainsFunc(entries, func(e entry) bool {
		return ownsPath(e.fields(), map[string]any(live), map[string]any(record), path)
	})
}

// ownsPath reports whether a manager's field set owns the field at a path. live and applied are the values that the path
// starts from.
func ownsPath(set *fieldpath.Set, live, applied any, path object.Path) bool {
	for _, element := range firstElements(set) {
		step := stepOf(element)
		if !selectsChild(step, live, path[0]) {
			continue
		}
		if len(path) == 1 {
			return true
		}
		if inside := set.WithPrefix(element); !inside.Empty() {
			return ownsPath(inside, step.SelectFrom(live), step.SelectFrom(applied), path[1:])
		}
		// A leaf of the set owns everything inside it, unless it is a leaf only because it was applied as an empty
		// mapping.
		return !object.Equal(step.SelectFrom(applied), map[string]any{})
	}
	return false
}

// selectsChild reports whether a step selects the child of value that the path element next names, which is a mapping
// key or a list index.
func selectsChild(step merge.PathStep, value any, next string) bool {
	items, isList := value.([]any)
	if !isList {
		return step.Name == next
	}
	i, err := strconv.Atoi(next)
	return err == nil && i < len(items) && step.SelectFrom(items[i:i+1]) != nil
}
