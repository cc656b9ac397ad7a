package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// EmptiedByApply returns the mappings and lists of a custom object that a definition gives as {} or [], and whose
// contents only its manager has applied. The server turns those into null, which it then stores or refuses.
func EmptiedByApply(live, definition object.Object, manager string) []merge.Field {
	if _, builtin := schema.For(live.APIVersion(), live.Kind()); builtin {
		return nil
	}
	ours, theirs := splitFields(entriesOf(live), func(e entry) bool { return e.appliesAs(manager) })
	settled := merge.Settled(definition)
	delete(settled, "metadata")
	return emptiedAmong(ours, theirs, map[string]any(live), map[string]any(settled), nil)
}

func emptiedAmong(ours, theirs *fieldpath.Set, value, defined any, at merge.Field) (found []merge.Field) {
	inValue, inDefined := merge.Follower(value), merge.Follower(defined)
	for element := range ours.Children.All() {
		step := stepOf(element)
		child, wanted := inValue(step), inDefined(step)
		oursInside, theirsInside := ours.WithPrefix(element), theirs.WithPrefix(element)
		items, _ := child.([]any)
		switch {
		case child == nil || wanted == nil || isEmpty(child):
		case !isEmpty(wanted):
			found = append(found, emptiedAmong(oursInside, theirsInside, child, wanted, at.Child(step))...)
		case theirsInside.Empty() && coversKeys(oursInside, child) && len(items) <= len(elements(oursInside)):
			found = append(found, at.Child(step))
		}
	}
	return found
}

// WithEmptiedParents adds to some fields the mappings that their removal would leave empty, if the definition lacks
// those and nobody else wants them. An edit by hand is no such wish, but another server-side apply is.
func WithEmptiedParents(live, definition object.Object, fields []merge.Field, manager string) []merge.Field {
	others := slices.DeleteFunc(entriesOf(live), func(e entry) bool { return e.Name == manager || e.writtenByHand() && !e.Applied })
	rest := merge.Without(live, fields)
	all := slices.Clone(fields)
	for _, field := range fields {
		for parent := field.Parent(); isEmptyAt(rest, parent) && parent.Locate(definition) == nil; parent = parent.Parent() {
			if slices.ContainsFunc(others, func(e entry) bool { return owns(e.fields(), parent) }) {
				break
			}
			rest.Delete(parent.Locate(rest)...)
			all = append(all, parent)
		}
	}
	return all
}

func isEmptyAt(o object.Object, field merge.Field) bool {
	path := field.Locate(o)
	return path != nil && isEmpty(o.Get(path...))
}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return false
}
