package plan

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// intent is what a write asks for, flattened into field paths and values.
type intent struct {
	target  leaves   // every field of the requested object
	changed leaves   // the fields that the write changes; a removed field has a nil value
	drops   []string // the fields that a server-side apply removes by omitting them
}

func (s flattener) intentOf(e journal.Entry) intent {
	if e.IsDeletion {
		return intent{}
	}
	if !e.Request.SetsAllFields {
		return s.intentBetween(e.Before, e.Request.Object, e.SetsStatus)
	}
	// A creation or a server-side apply sets every field in its request, whatever the live object contains.
	i := intent{target: s.flatten(e.Request.Object), changed: s.flatten(e.Request.Object)}
	if createsDefaultServiceAccount(e) && e.ApplyManager == "" {
		for name := range s.flatten(predict.DefaultServiceAccount(e.Ref.Namespace)) {
			delete(i.changed, name)
		}
	}
	if dropped := unknown.FormatPaths(e.Request.DroppedPaths); len(dropped) > 0 {
		for name, l := range s.flatten(e.Before) {
			if unknown.IsFieldWithin(l.path.String(), dropped) {
				i.drops = append(i.drops, name)
			}
		}
		slices.Sort(i.drops)
	}
	return i
}

// intentBetween returns the fields that change from one state of an object to another. It ignores the status unless
// withStatus is set.
func (s flattener) intentBetween(before, after object.Object, withStatus bool) intent {
	was := s.flatten(before)
	i := intent{target: s.flatten(after), changed: leaves{}}
	for name, l := range i.target {
		if !object.Equal(was[name].value, l.value) && (withStatus || l.path[0] != "status") {
			i.changed[name] = l
		}
	}
	for name, l := range was {
		if _, stays := i.target[name]; !stays && !isStillContainer(after, l) && (withStatus || l.path[0] != "status") {
			i.changed[name] = leaf{path: l.path}
		}
	}
	return i
}

// isStillContainer reports whether a field that was an empty mapping or list is still a mapping or list in target. Once
// it has content it is no longer a leaf, but it has not been removed.
func isStillContainer(target object.Object, was leaf) bool {
	fields, isMapping := was.value.(map[string]any)
	items, isList := was.value.([]any)
	return isMapping && len(fields) == 0 && target.Map(was.path...) != nil || isList && len(items) == 0 && target.List(was.path...) != nil
}

// reordersItems reports whether a write changes the order of the list items that it keeps.
func (s flattener) reordersItems(e journal.Entry) bool {
	_, before := s.flattenWithItems(e.Before)
	_, after := s.flattenWithItems(e.Request.Object)
	kept := func(items, others []string) []string {
		return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !slices.Contains(others, item) })
	}
	return !e.Request.SetsAllFields && !slices.Equal(kept(before, after), kept(after, before))
}

// createsDefaultServiceAccount reports whether a write creates a namespace's "default" ServiceAccount. Kubernetes
// creates that account at about the same time, so a plan records the write as an update whichever comes first.
func createsDefaultServiceAccount(e journal.Entry) bool {
	return e.Action == mutation.Create && isDefaultServiceAccount(e.Ref)
}

func isDefaultServiceAccount(ref object.Ref) bool {
	return ref.ID() == predict.DefaultServiceAccount(ref.Namespace).Ref().ID()
}
