package revert

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// itemKeys are the sets of fields by which Kubernetes identifies the items of a list. An item must have a set's first field.
var itemKeys = [][]string{
	{"manager", "operation", "subresource"}, {"uid"}, {"mountPath"}, {"name", "kind", "namespace"}, {"containerPort", "protocol"},
	{"port", "protocol"}, {"key", "effect"}, {"type"}, {"ip"}, {"host"},
}

// keyedList is a list whose items each have a key of their own.
type keyedList struct {
	keys  []string
	items map[string]any
}

// keyedBy returns a list with the keys of its items, and false if an item has no key or shares it with another.
func keyedBy(list any, keyOf func(item any) any) (keyedList, bool) {
	items, _ := list.([]any)
	keyed := keyedList{items: map[string]any{}}
	for _, item := range items {
		key := keyOf(item)
		text := string(object.CanonicalJSON(key))
		if _, isTaken := keyed.items[text]; isTaken || key == nil {
			return keyed, false
		}
		keyed.keys, keyed.items[text] = append(keyed.keys, text), item
	}
	return keyed, true
}

func allKeyedBy(keyOf func(item any) any, before, after, live any) (was, written, now keyedList, ok bool) {
	was, wasKeyed := keyedBy(before, keyOf)
	written, isWrittenKeyed := keyedBy(after, keyOf)
	now, isKeyed := keyedBy(live, keyOf)
	return was, written, now, wasKeyed && isWrittenKeyed && isKeyed
}

func (l keyedList) has(key string) bool { return !isAbsent(valueAt(l.items, key)) }

// keysAlsoIn returns the list's keys that the other lists have too.
func (l keyedList) keysAlsoIn(others ...keyedList) []string {
	return slices.DeleteFunc(slices.Clone(l.keys), func(key string) bool {
		return slices.ContainsFunc(others, func(other keyedList) bool { return !other.has(key) })
	})
}

// revertList takes an edit back item by item. It returns false if the items cannot be told apart, as with a command's
// arguments, so that the list must be treated as one value.
func (r *fieldReversal) revertList(at object.Path, before, after, live any) (_ any, hasKeys bool) {
	for _, fields := range itemKeys {
		keyOf := func(item any) any {
			mapping, _ := item.(map[string]any)
			if mapping[fields[0]] == nil {
				return nil
			}
			key := make([]any, len(fields))
			for i, field := range fields {
				if key[i] = mapping[field]; field == "protocol" && key[i] == nil {
					key[i] = "TCP"
				}
			}
			return key
		}
		if was, written, now, ok := allKeyedBy(keyOf, before, after, live); ok {
			return orAbsent(r.revertItems(at, was, written, now), before), true
		}
	}
	// Items without a key, such as RBAC rules, are identified by their whole content.
	was, written, now, ok := allKeyedBy(func(item any) any {
		if _, isMapping := item.(map[string]any); isMapping || at[len(at)-1] == "finalizers" {
			return item
		}
		return nil
	}, before, after, live)
	// An added item that is gone may have been edited, and then it is not known which item it is now.
	if !ok || slices.ContainsFunc(written.keys, func(key string) bool { return !was.has(key) && !now.has(key) }) {
		return nil, false
	}
	return orAbsent(r.revertItems(at, was, written, now), before), true
}

func orAbsent(items []any, before any) any {
	if len(items) == 0 && isAbsent(before) {
		return absent{}
	}
	return items
}

func (r *fieldReversal) revertItems(at object.Path, was, written, now keyedList) []any {
	reverted := []any{}
	for _, key := range r.revertOrder(at, was, written, now) {
		before, after, live := valueAt(was.items, key), valueAt(written.items, key), valueAt(now.items, key)
		place, item := at, before
		if now.has(key) {
			place = at.Index(slices.Index(now.keys, key))
		}
		switch {
		case was.has(key) && written.has(key) && now.has(key):
			item = r.revert(place, before, after, live)
		case object.Equal(before, after) || object.Equal(live, before):
			item = live
		case !r.isAsWritten(live, after) && !r.isOnlyFilledIn(place, after, live):
			// An item is added or removed whole, because a part of a container is not valid.
			r.conflicts = append(r.conflicts, place)
		}
		if !isAbsent(item) {
			reverted = append(reverted, item)
		}
	}
	return reverted
}

// isOnlyFilledIn reports whether controllers have only added fields to an item, as when a webhook is given its caBundle.
func (r *fieldReversal) isOnlyFilledIn(at object.Path, after, live any) bool {
	written, wasWritten := after.(map[string]any)
	now, exists := live.(map[string]any)
	isEdit := func(path object.Path) bool {
		return object.Object(written).Get(path...) != nil || !r.isControllers(slices.Concat(at, path))
	}
	return wasWritten && exists && r.isControllers != nil && !slices.ContainsFunc(object.DifferingPaths(written, now), isEdit)
}

// revertOrder returns the keys of the live list and of the list before the edit. The live items keep their order, unless the
// edit changed it, and a removed item goes back behind the item that it followed.
func (r *fieldReversal) revertOrder(at object.Path, was, written, now keyedList) []string {
	order := slices.Clone(now.keys)
	earlier, edited, current := was.keysAlsoIn(written, now), written.keysAlsoIn(was, now), now.keysAlsoIn(was, written)
	if !slices.Equal(earlier, edited) && !slices.Equal(earlier, current) {
		if !slices.Equal(current, edited) {
			r.conflicts = append(r.conflicts, at)
		}
		for i, key := range order {
			if was.has(key) && written.has(key) {
				order[i], earlier = earlier[0], earlier[1:]
			}
		}
	}
	for i, key := range was.keys {
		switch {
		case now.has(key):
		case i == 0:
			order = slices.Insert(order, 0, key)
		default:
			order = slices.Insert(order, slices.Index(order, was.keys[i-1])+1, key)
		}
	}
	return order
}
