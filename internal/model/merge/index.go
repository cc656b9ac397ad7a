package merge

import "fmt"

// ListIndex finds the items of a list by their merge keys, in constant time for each lookup.
type ListIndex struct {
	items []any
	byKey map[string]map[string][]int // the indexes of the items, by a key's name and then by its value
}

// NewListIndex returns a ListIndex of a list. The lookup table is built on first use.
func NewListIndex(items []any) *ListIndex {
	return &ListIndex{items: items, byKey: map[string]map[string][]int{}}
}

// Find returns the index of the list item that a step selects, or -1.
func (x *ListIndex) Find(step PathStep) int {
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

// Item returns the list item that a step selects, or nil.
func (x *ListIndex) Item(step PathStep) any {
	if i := x.Find(step); i >= 0 {
		return x.items[i]
	}
	return nil
}

// primaryKey returns the name of one of the step's keys that has no default value, so that every list item must have
// it.
func (s PathStep) primaryKey() (primary string) {
	for name := range s.Keys {
		if name != "protocol" && name != "whenUnsatisfiable" {
			primary = max(primary, name)
		}
	}
	return primary
}

// ChildFinder returns a function that selects a child of value, like [Step.SelectFrom]. It indexes a list once, so it is
// faster for many lookups.
func ChildFinder(value any) func(PathStep) any {
	if items, isList := value.([]any); isList {
		return NewListIndex(items).Item
	}
	return func(step PathStep) any { return step.SelectFrom(value) }
}
