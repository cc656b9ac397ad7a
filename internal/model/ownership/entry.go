// Package ownership reads an object's managedFields to find out which client wrote each field.
package ownership

import (
	"bytes"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Manager is a field manager: a client that is listed in an object's managedFields.
type Manager struct {
	Name string
	// UsedServerSideApply is true if the manager wrote by server-side apply, and false if it wrote by an update or a patch.
	UsedServerSideApply bool
}

// entry is one item of managedFields.
type entry struct {
	Manager
	subresource string
	time        string
	fieldsV1    map[string]any
}

func entriesOf(o object.Object) []entry {
	var entries []entry
	for _, item := range o.MapsAt("metadata", "managedFields") {
		entries = append(entries, entry{
			Manager:     Manager{Name: item.String("manager"), UsedServerSideApply: item.String("operation") == "Apply"},
			time:        item.String("time"),
			subresource: item.String("subresource"),
			fieldsV1:    item.Map("fieldsV1"),
		})
	}
	return entries
}

func (e entry) appliesAs(manager string) bool {
	return e.Name == manager && e.UsedServerSideApply && e.subresource == ""
}

// fields parses the entry's fieldsV1. It returns an empty set for an invalid entry, which the API server ignores too.
func (e entry) fields() *fieldpath.Set {
	set := fieldpath.NewSet()
	if err := set.FromJSON(bytes.NewReader(object.CanonicalJSON(e.fieldsV1))); err != nil {
		return fieldpath.NewSet()
	}
	return set
}

// splitFields returns the fields owned by the entries for which isOurs is true, and the fields owned by all other
// entries.
func splitFields(entries []entry, isOurs func(entry) bool) (ours, theirs *fieldpath.Set) {
	ours, theirs = fieldpath.NewSet(), fieldpath.NewSet()
	for _, e := range entries {
		if isOurs(e) {
			ours = ours.Union(e.fields())
		} else {
			theirs = theirs.Union(e.fields())
		}
	}
	return ours, theirs
}

// firstElements returns the distinct first elements of the paths in a field set.
func firstElements(set *fieldpath.Set) []fieldpath.PathElement {
	found := slices.Collect(set.Members.All())
	for element := range set.Children.All() {
		if !set.Members.Has(element) {
			found = append(found, element)
		}
	}
	return found
}

// containsElement reports whether a field set contains a path element, or any field nested under it.
func containsElement(set *fieldpath.Set, element fieldpath.PathElement) bool {
	return set.Members.Has(element) || !set.WithPrefix(element).Empty()
}

func pathOf(names ...string) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i, name := range names {
		path[i] = fieldpath.FieldNameElement(name)
	}
	return path
}

func stepOf(element fieldpath.PathElement) merge.PathStep {
	switch {
	case element.FieldName != nil:
		return merge.PathStep{Name: *element.FieldName}
	case element.Value != nil:
		return merge.PathStep{Value: (*element.Value).Unstructured()}
	case element.Key != nil:
		keys := map[string]any{}
		for _, key := range *element.Key {
			keys[key.Name] = key.Value.Unstructured()
		}
		return merge.PathStep{Keys: keys}
	}
	return merge.PathStep{}
}
