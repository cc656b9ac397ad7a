package fieldmanager

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// identity is the combination of fields that identifies an entry in managedFields.
type identity struct{ manager, operation, subresource string }

// entry is one item of managedFields.
type entry struct {
	identity
	item   object.Object
	fields *fieldpath.Set
}

type entries []entry

func entriesOf(o object.Object) (all entries) {
	for _, item := range o.MapsAt("metadata", "managedFields") {
		fields := fieldpath.NewSet()
		if fields.FromJSON(bytes.NewReader(object.CanonicalJSON(item.Map("fieldsV1")))) == nil {
			all = append(all, entry{identity{item.String("manager"), item.String("operation"), item.String("subresource")}, item, fields})
		}
	}
	return all
}

// entryOf returns the managedFields entry of a writer, and adds an empty entry if there is none.
func (all *entries) entryOf(writer identity, apiVersion string) *entry {
	i := slices.IndexFunc(*all, func(e entry) bool { return e.identity == writer })
	if i < 0 {
		item := object.Object{"manager": writer.manager, "operation": writer.operation, "apiVersion": apiVersion, "fieldsType": "FieldsV1"}
		if writer.subresource != "" {
			item["subresource"] = writer.subresource
		}
		i = len(*all)
		*all = append(*all, entry{writer, item, fieldpath.NewSet()})
	}
	return &(*all)[i]
}

func (all entries) allOwnedFields() *fieldpath.Set {
	owned := fieldpath.NewSet()
	for _, e := range all {
		owned = owned.Union(e.fields)
	}
	return owned
}

// takeFromOthers removes the fields that a write changes or removes from the entries of all other managers.
func (all entries) takeFromOthers(writer identity, c comparison) {
	for i, e := range all {
		if e.identity != writer {
			all[i].fields = e.fields.Difference(c.changed).Difference(c.removed)
		}
	}
}

// conflicts returns the error that the API server gives for an apply which changes fields that other managers own, or
// nil.
func (all entries) conflicts(writer identity, changed *fieldpath.Set) error {
	var causes []metav1.StatusCause
	var lines []string
	for _, e := range all {
		shared := e.fields.Intersection(changed)
		if e.identity == writer || shared.Empty() {
			continue
		}
		lines = append(lines, "conflicts with "+e.String()+":")
		cause := metav1.StatusCause{Type: metav1.CauseTypeFieldManagerConflict, Message: "conflict with " + e.String()}
		for path := range shared.All() {
			cause.Field = path.String()
			causes = append(causes, cause)
			lines = append(lines, "- "+cause.Field)
		}
	}
	switch len(causes) {
	case 0:
		return nil
	case 1:
		return apierrors.NewApplyConflict(causes, "Apply failed with 1 conflict: "+causes[0].Message+": "+causes[0].Field)
	}
	return apierrors.NewApplyConflict(causes, fmt.Sprintf("Apply failed with %d conflicts: %s", len(causes), strings.Join(lines, "\n")))
}

func (e entry) String() string {
	text := fmt.Sprintf("%q", e.manager)
	if e.subresource != "" {
		text += fmt.Sprintf(" with subresource %q", e.subresource)
	}
	if e.operation == updateOperation {
		text += " using " + e.item.APIVersion()
	}
	return text
}

// writeTo stores the entries as an object's managedFields, omitting entries that own no fields.
func (all entries) writeTo(o object.Object) {
	var items []any
	for _, e := range all {
		if !e.fields.Empty() {
			encoded, _ := e.fields.ToJSON() // The set contains only JSON values, so encoding it cannot fail.
			fields, _ := object.Decode(encoded)
			item := e.item.Copy()
			item["fieldsV1"] = map[string]any(fields)
			items = append(items, map[string]any(item))
		}
	}
	if o.Delete("metadata", "managedFields"); items != nil {
		o.Set(items, "metadata", "managedFields")
	}
}
