package merge

import "fmt"

// Index finds the items of a list by their merge keys, in constant time for each lookup.
type Index struct {
	items []any
	byKey map[string]map[string][]int // the indexes of the items, by a key's name and then by its value
}

// IndexOf returns an Index of a list. The lookup table is built on first use.
func IndexOf(items []any) *Index { return &Index{items: items, byKey: map[string]map[string][]int{}} }

// Find returns the index of the list item that a step selects, or -1.
func (x *Index) Find(step Step) int {
	const short = 8
	if len(x.items) <= short || step.Keys == nil {
		return step.indexIn(x.items)
	}
	name := step.primaryKey()
	if x.byKey[name] == nil {
		x.byKey[name] = map[string][]int{}
		for i, item := range x.items {
			fields, _ := item.(map[string]any)
			value := fmt.Sprint(fields[name])
			x.byKey[name][value] = append(x.byKey[name][value], i)
		}
	}
	places := x.byKey[name][fmt.Sprint(step.Keys[name])]
	candidates := make([]any, len(places))
	for i, place := range places {
		candidates[i] = x.items[place]
	}
	if i := step.indexIn(candidates); i >= 0 {
		return places[i]
	}
	return -1
}

// At returns the list item that a step selects, or nil.
func (x *Index) At(step Step) any {
	if i := x.Find(step); i >= 0 {
		return x.items[i]
	}
	return nil
}

// primaryKey returns the name of one of the step's keys that has no default value, so that every list item must have
// it.
func (s Step) primaryKey() (primary string) {
	for name := range s.Keys {
		if name != "protocol" && name != "whenUnsatisfiable" {
			primary = max(primary, name)
		}
	}
	return primary
}

// Follower returns a function that selects a child of value, like [Step.In]. It indexes a list once, so it is faster
// for many lookups.
func Follower(value any) func(Step) any {
	if items, isList := value.([]any); isList {
		return IndexOf(items).At
	}
	return func(step Step) any { return step.In(value) }
}
