package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// FieldsEmptiedByApply returns the mappings and lists of a custom resource that a manifest sets to {} or [], and whose
// contents only this manager applied. Server-side apply turns such a field into null, which the server then stores or
// rejects.
func FieldsEmptiedByApply(live, definition object.Object, manager string) []merge.KeyedPath {
	if _, builtin := schema.TypeOfKind(live.APIVersion(), live.Kind()); builtin {
		return nil
	}
	ours, theirs := splitFields(entriesOf(live), func(e entry) bool { return e.appliesAs(manager) })
	settled := merge.BodyForCreate(definition)
	delete(settled, "metadata")
	return emptiedAmong(ours, theirs, map[string]any(live), map[string]any(settled), nil)
}

func emptiedAmong(ours, theirs *fieldpath.Set, value, defined any, at merge.KeyedPath) (found []merge.KeyedPath) {
	inValue, inDefined := merge.ChildFinder(value), merge.ChildFinder(defined)
	for element := range ours.Children.All() {
		step := stepOf(element)
		child, wanted := inValue(step), inDefined(step)
		oursInside, theirsInside := ours.WithPrefix(element), theirs.WithPrefix(element)
		items, _ := child.([]any)
		switch {
		case child == nil || wanted == nil || isEmpty(child):
		case !isEmpty(wanted):
			found = append(found, emptiedAmong(oursInside, theirsInside, child, wanted, at.Child(step))...)
		case theirsInside.Empty() && ownsAllKeys(oursInside, child) && len(items) <= len(firstElements(oursInside)):
			found = append(found, at.Child(step))
		}
	}
	return found
}

// ParentsLeftEmpty returns the mappings and lists that become empty when the given fields are removed, and that the
// manifest does not have. It omits those that a controller owns, or that another manager set by server-side apply.
func ParentsLeftEmpty(live, definition object.Object, fields []merge.KeyedPath, manager string) (parents []merge.KeyedPath) {
	if len(fields) == 0 {
		return nil
	}
	others := slices.DeleteFunc(entriesOf(live), func(e entry) bool {
		return e.Name == manager || e.isFromManifestTool() && !e.UsedServerSideApply
	})
	rest := merge.WithoutFields(live, fields)
	for _, field := range fields {
		for parent := field.Parent(); isEmptyAt(rest, parent) && parent.IndexedPathIn(definition) == nil; parent = parent.Parent() {
			if slices.ContainsFunc(others, func(e entry) bool { return owns(e.fields(), parent) }) {
				break
			}
			rest.Delete(parent.IndexedPathIn(rest)...)
			parents = append(parents, parent)
		}
	}
	return parents
}

func isEmptyAt(o object.Object, field merge.KeyedPath) bool {
	path := field.IndexedPathIn(o)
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
