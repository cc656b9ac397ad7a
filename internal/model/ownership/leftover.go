package ownership

import (
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// neverLeftover lists the fields that are never removed as leftovers of an old manifest. Tools such as kubectl write
// them for a controller or for their own bookkeeping.
var neverLeftover = []object.Path{
	{"status"},
	{"metadata", "generateName"},
	{"metadata", "finalizers"},
	{"metadata", "ownerReferences"},
	{"metadata", "labels", object.ApplySetPartOfLabel},
	{"metadata", "annotations", object.LastAppliedAnnotation},
	{"metadata", "annotations", object.CompactLastAppliedAnnotation},
	{"spec", "template", "metadata", "annotations", object.RestartedAtAnnotation},
}

// isFromManifestTool reports whether the entry belongs to Hawser, kubectl or kubernetes.core. kubernetes.core appears as
// "OpenAPI-Generator", like every user of the Python client.
func (e entry) isFromManifestTool() bool {
	return e.subresource == "" && (e.Name == "hawser" || e.Name == "OpenAPI-Generator" || strings.HasPrefix(e.Name, "kubectl"))
}

// LiveFieldsMissingFromManifest returns the outermost fields that the live object has and its manifest lacks, and that only
// Hawser, kubernetes.core or kubectl wrote. managedFields also attributes server defaults to those writers, so each
// candidate must be confirmed by a dry run; see [merge.ChangedFields].
func LiveFieldsMissingFromManifest(o, definition object.Object) []merge.KeyedPath {
	return undefinedFields(o, definition, entry.isFromManifestTool)
}

// FieldsNoLongerInUpdate returns the fields that a server-side apply of a manifest would remove, if the manager's
// earlier updates had been applies too. The result can include server defaults.
func FieldsNoLongerInUpdate(o, definition object.Object, manager string) []merge.KeyedPath {
	return undefinedFields(o, definition, func(e entry) bool { return e.Name == manager && e.subresource == "" })
}

// FieldsNoLongerApplied returns the fields that a server-side apply will remove, because only this manager applied them and
// its manifest now omits them.
func FieldsNoLongerApplied(o, definition object.Object, manager string) []merge.KeyedPath {
	return undefinedFields(o, definition, func(e entry) bool { return e.appliesAs(manager) })
}

// undefinedFields returns the outermost fields that a manifest lacks, and that are owned only by entries for which
// isOurs is true.
func undefinedFields(o, definition object.Object, isOurs func(entry) bool) []merge.KeyedPath {
	return undefinedAmong(entriesOf(o), o, definition, isOurs)
}

func undefinedAmong(entries []entry, o, definition object.Object, isOurs func(entry) bool) []merge.KeyedPath {
	ours, theirs := splitFields(entries, isOurs)
	kept := fieldpath.NewSet()
	for _, path := range neverLeftover {
		if o.Get(path...) != nil {
			kept.Insert(pathOf(path...))
		}
	}
	t, _ := schema.TypeOfKind(o.APIVersion(), o.Kind())
	return undefinedOwnedFields(ours.RecursiveDifference(kept), theirs.Union(kept), map[string]any(o), map[string]any(definition), t, nil)
}

func undefinedOwnedFields(ours, theirs *fieldpath.Set, value, defined any, t schema.Type, at merge.KeyedPath) []merge.KeyedPath {
	var found []merge.KeyedPath
	inValue, inDefined := merge.ChildFinder(value), merge.ChildFinder(defined)
	for _, element := range firstElements(ours) {
		step := stepOf(element)
		child := inValue(step)
		if child == nil {
			continue
		}
		childType := t.ListItemType()
		if step.Name != "" {
			childType = t.Field(step.Name).Type
		}
		oursInside, theirsInside := ours.WithPrefix(element), theirs.WithPrefix(element)
		onlyOurs := !containsElement(theirs, element) && (childType.IsStruct() || ownsAllKeys(oursInside, child))
		if onlyOurs && inDefined(step) == nil {
			found = append(found, at.Child(step))
		} else {
			found = append(found, undefinedOwnedFields(oursInside, theirsInside, child, inDefined(step), childType, at.Child(step))...)
		}
	}
	return found
}

// ownsAllKeys reports whether a field set owns every key of a mapping. A key that no manager owns was added by a
// webhook.
func ownsAllKeys(set *fieldpath.Set, value any) bool {
	if set.Empty() {
		return true
	}
	fields, _ := value.(map[string]any)
	for key := range fields {
		if !containsElement(set, fieldpath.FieldNameElement(key)) {
			return false
		}
	}
	return true
}
