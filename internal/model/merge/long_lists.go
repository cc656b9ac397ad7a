package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Kubernetes' strategic merge takes quadratic time in the length of a keyed list. To avoid that, a long list is cut
// into runs: sequences of items that are consecutive in every input that has them. Each run is merged in short pieces,
// and a single placeholder item represents the run while the library works out the order of the list.

const (
	longList = 32
	runKey   = "\x00run"
)

// mergeInputs are the inputs of a merge: the live object, the manifest and, for an apply, the last-applied record. In a
// recursive call they are the corresponding mappings inside those.
type mergeInputs []map[string]any

// mergeFunc is a two-way or three-way strategic merge.
type mergeFunc func(mergeInputs, schema.Type) (object.Object, error)

type runMerger struct {
	merge  mergeFunc
	merged map[string][]any // the merged items of each run, by the key of its placeholder
	err    error
}

// mergeInRuns returns the same result as merge, but is fast for long lists. Merge keys must be unique, which [escape]
// ensures.
func mergeInRuns(s mergeInputs, t schema.Type, merge mergeFunc) (object.Object, error) {
	r := &runMerger{merge: merge, merged: map[string][]any{}}
	r.collapseRuns(s, t)
	if r.err != nil {
		return nil, r.err
	}
	merged, err := merge(s, t)
	if len(r.merged) > 0 {
		r.expandRuns(map[string]any(merged))
	}
	return merged, err
}

func (r *runMerger) collapseRuns(s mergeInputs, t schema.Type) {
	for key := range s[1] {
		field := t.Field(key)
		if !field.IsKnown() || s[0][key] == nil {
			continue
		}
		inner := make(mergeInputs, len(s))
		lists := make([][]any, len(s))
		longest := 0
		for i := range s {
			inner[i], _ = s[i][key].(map[string]any)
			lists[i], _ = s[i][key].([]any)
			longest = max(longest, len(lists[i]))
		}
		switch {
		case field.IsStruct():
			r.collapseRuns(inner, field.Type)
		case field.MergeKey() == "" || lists[1] == nil || s[1]["$setElementOrder/"+key] != nil:
		case longest > longList:
			r.collapseList(s, t, key, lists)
		default:
			r.collapseInItems(field, lists)
		}
	}
}

func (r *runMerger) collapseInItems(field schema.StructField, lists [][]any) {
	for _, item := range lists[1] {
		if identity, keyed := stepToItem(item, field.MergeKey()); keyed {
			inner := make(mergeInputs, len(lists))
			for i, list := range lists {
				inner[i], _ = identity.SelectFrom(list).(map[string]any)
			}
			r.collapseRuns(inner, field.ListItemType())
		}
	}
}

// itemPositions has a list item's position in each of the merge's inputs, counting from 1. It is 0 for an input that
// lacks the item.
type itemPositions [3]int

func (p itemPositions) plus(n int) itemPositions {
	for i := range p {
		if p[i] != 0 {
			p[i] += n
		}
	}
	return p
}

func (r *runMerger) collapseList(s mergeInputs, t schema.Type, key string, lists [][]any) {
	mergeKey := t.Field(key).MergeKey()
	id := func(item any) string { return fmt.Sprint(PathStep{Name: mergeKey}.SelectFrom(item)) }
	where := map[string]itemPositions{}
	for i, list := range lists {
		for n, item := range list {
			p := where[id(item)]
			if p[i] != 0 || (PathStep{Name: mergeKey}).SelectFrom(item) == nil || (PathStep{Name: "$patch"}).SelectFrom(item) != nil {
				return // A list with a duplicate key, a missing key or a $patch directive is left to the library.
			}
			p[i] = n + 1
			where[id(item)] = p
		}
	}
	placeholders := map[itemPositions]string{} // the placeholder key of each run, by the run's starting positions
	for i, list := range lists {
		if list == nil {
			continue
		}
		folded := []any{}
		for start, end := 0, 0; start < len(list); start = end {
			first := where[id(list[start])]
			for end = start + 1; end < len(list) && where[id(list[end])] == first.plus(end-start); {
				end++
			}
			if placeholders[first] == "" {
				placeholders[first] = fmt.Sprint(runKey, len(r.merged))
				r.merged[placeholders[first]] = r.mergeRun(t, key, lists, first, end-start)
			}
			folded = append(folded, map[string]any{mergeKey: placeholders[first]})
		}
		s[i][key] = folded
	}
}

func (r *runMerger) mergeRun(t schema.Type, key string, lists [][]any, first itemPositions, length int) (items []any) {
	for done := 0; done < length && r.err == nil; done += longList / 2 {
		piece := make(mergeInputs, len(lists))
		for i, list := range lists {
			piece[i] = map[string]any{key: []any{}}
			if first[i] != 0 {
				piece[i][key] = slices.Clone(list[first[i]-1+done : first[i]-1+min(done+longList/2, length)])
			}
		}
		var merged object.Object
		merged, r.err = mergeInRuns(piece, t, r.merge)
		items = append(items, merged.List(key)...)
	}
	return items
}

func (r *runMerger) expandRuns(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = r.expandRuns(item)
		}
	case []any:
		items := make([]any, 0, len(v))
		for _, item := range v {
			items = append(items, r.expandItem(item)...)
		}
		return items
	}
	return value
}

func (r *runMerger) expandItem(item any) []any {
	fields, _ := item.(map[string]any)
	for _, value := range fields {
		if key, isText := value.(string); isText && len(fields) == 1 && strings.HasPrefix(key, runKey) {
			return r.merged[key]
		}
	}
	return []any{r.expandRuns(item)}
}
