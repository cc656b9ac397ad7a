package change

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// Fields returns only what differs between Before and After. Of a list whose items have a key,
// such as containers, it keeps the items that differ, each with its key.
func (c Change) Fields() (before, after map[string]any) {
	t, _ := schema.For(c.APIVersion, c.Kind)
	return changedFields(c.Before, c.After, t)
}

func changedFields(before, after map[string]any, t schema.Type) (old, current map[string]any) {
	old, current = map[string]any{}, map[string]any{}
	for key, value := range after {
		if _, had := before[key]; !had {
			current[key] = value
		}
	}
	for key, was := range before {
		is, has := after[key]
		switch {
		case !has:
			old[key] = was
		case !object.Equal(was, is):
			old[key], current[key] = changedValue(was, is, t.Field(key))
		}
	}
	return old, current
}

func changedValue(was, is any, field schema.Field) (old, current any) {
	switch before := was.(type) {
	case map[string]any:
		if after, ok := is.(map[string]any); ok {
			return changedFields(before, after, field.Type)
		}
	case []any:
		if after, ok := is.([]any); ok && field.MergeKey() != "" {
			if old, current := changedItems(before, after, field); len(old)+len(current) > 0 {
				return old, current
			}
		}
	}
	return was, is
}

// changedItems lists, as kubernetes.core does, the items that only one side has and then those that
// differ. It returns nothing if only the order changed.
func changedItems(before, after []any, field schema.Field) (old, current []any) {
	key := field.MergeKey()
	old, current = []any{}, []any{}
	var oldParts, newParts []any
	unmatched := slices.Clone(after)
	for _, item := range before {
		was, _ := item.(map[string]any)
		i := slices.IndexFunc(unmatched, func(other any) bool { return object.Equal(item, other) })
		if i >= 0 {
			unmatched = slices.Delete(unmatched, i, i+1)
			continue
		}
		i = slices.IndexFunc(unmatched, func(other any) bool {
			is, _ := other.(map[string]any)
			return object.Equal(was[key], is[key]) && !slices.ContainsFunc(before, func(kept any) bool { return object.Equal(kept, other) })
		})
		if i < 0 {
			old = append(old, item)
			continue
		}
		is, _ := unmatched[i].(map[string]any)
		unmatched = slices.Delete(unmatched, i, i+1)
		from, to := changedFields(was, is, field.Item())
		from[key], to[key] = was[key], is[key]
		oldParts, newParts = append(oldParts, from), append(newParts, to)
	}
	return append(old, oldParts...), append(append(current, unmatched...), newParts...)
}
