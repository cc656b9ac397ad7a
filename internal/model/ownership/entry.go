// Package ownership answers, from an object's managedFields, who wrote which of its fields.
package ownership

import (
	"bytes"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Manager is a writer of an object.
type Manager struct {
	Name string
	// Applied is true if it wrote by server-side apply.
	Applied bool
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
	for _, item := range o.Objects("metadata", "managedFields") {
		entries = append(entries, entry{
			Manager:     Manager{Name: item.String("manager"), Applied: item.String("operation") == "Apply"},
			time:        item.String("time"),
			subresource: item.String("subresource"),
			fieldsV1:    item.Map("fieldsV1"),
		})
	}
	return entries
}

func (e entry) appliesAs(manager string) bool {
	return e.Name == manager && e.Applied && e.subresource == ""
}

// fields is empty for an entry that does not parse. The server drops such entries too.
func (e entry) fields() *fieldpath.Set {
	set := fieldpath.NewSet()
	if err := set.FromJSON(bytes.NewReader(object.Canonical(e.fieldsV1))); err != nil {
		return fieldpath.NewSet()
	}
	return set
}

// splitFields returns the fields of the entries that isOurs picks, and those of the rest.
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

// elements returns the first steps of a set's paths, each once.
func elements(set *fieldpath.Set) []fieldpath.PathElement {
	found := slices.Collect(set.Members.All())
	for element := range set.Children.All() {
		if !set.Members.Has(element) {
			found = append(found, element)
		}
	}
	return found
}

// mentions reports whether a set has an element, or anything inside it.
func mentions(set *fieldpath.Set, element fieldpath.PathElement) bool {
	return set.Members.Has(element) || !set.WithPrefix(element).Empty()
}

func pathOf(names ...string) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i, name := range names {
		path[i] = fieldpath.FieldNameElement(name)
	}
	return path
}

func stepOf(element fieldpath.PathElement) merge.Step {
	switch {
	case element.FieldName != nil:
		return merge.Step{Name: *element.FieldName}
	case element.Value != nil:
		return merge.Step{Value: (*element.Value).Unstructured()}
	case element.Key != nil:
		keys := map[string]any{}
		for _, key := range *element.Key {
			keys[key.Name] = key.Value.Unstructured()
		}
		return merge.Step{Keys: keys}
	}
	return merge.Step{}
}
