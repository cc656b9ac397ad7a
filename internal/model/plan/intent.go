package plan

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/predict"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// intent is an entry's request, field by field.
type intent struct {
	target  leaves   // all of the object that is asked for
	changed leaves   // with a nil value for what is removed
	drops   []string // what a server-side apply removes by leaving it out
}

func (s speller) intentOf(e journal.Entry) intent {
	if e.Removes {
		return intent{}
	}
	if !e.Request.Whole {
		return s.between(e.Before, e.Request.Object, e.SetsStatus)
	}
	// An apply says all that its manager is to own, whatever is there.
	i := intent{target: s.leaves(e.Request.Object), changed: s.leaves(e.Request.Object)}
	if createsDefaultServiceAccount(e) && e.Applier == "" {
		for name := range s.leaves(predict.DefaultAccount(e.Ref.Namespace)) {
			delete(i.changed, name)
		}
	}
	if dropped := unknown.FieldNames(e.Request.Drops); len(dropped) > 0 {
		for name, l := range s.leaves(e.Before) {
			if unknown.Within(l.path.String(), dropped) {
				i.drops = append(i.drops, name)
			}
		}
		slices.Sort(i.drops)
	}
	return i
}

// between returns the step from one state of an object to another.
func (s speller) between(before, after object.Object, withStatus bool) intent {
	was := s.leaves(before)
	i := intent{target: s.leaves(after), changed: leaves{}}
	for name, l := range i.target {
		if !object.Equal(was[name].value, l.value) && (withStatus || l.path[0] != "status") {
			i.changed[name] = l
		}
	}
	for name, l := range was {
		if _, stays := i.target[name]; !stays && !fills(after, l) && (withStatus || l.path[0] != "status") {
			i.changed[name] = leaf{path: l.path}
		}
	}
	return i
}

// fills reports whether an empty mapping or list has got content, which is no removal.
func fills(target object.Object, was leaf) bool {
	fields, isMapping := was.value.(map[string]any)
	items, isList := was.value.([]any)
	return isMapping && len(fields) == 0 && target.Map(was.path...) != nil || isList && len(items) == 0 && target.List(was.path...) != nil
}

// reorders reports whether a write changes the order of the list items that it keeps.
func (s speller) reorders(e journal.Entry) bool {
	_, before := s.walk(e.Before)
	_, after := s.walk(e.Request.Object)
	kept := func(items, others []string) []string {
		return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !slices.Contains(others, item) })
	}
	return !e.Request.Whole && !slices.Equal(kept(before, after), kept(after, before))
}

// createsDefaultServiceAccount is true of the creation of a namespace's default service account. A
// controller makes that a moment before or after, so either way a plan has an update.
func createsDefaultServiceAccount(e journal.Entry) bool {
	return e.Action == mutation.Create && isDefaultServiceAccount(e.Ref)
}

func isDefaultServiceAccount(ref object.Ref) bool {
	return ref.ID() == predict.DefaultAccount(ref.Namespace).Ref().ID()
}
