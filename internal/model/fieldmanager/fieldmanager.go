// Package fieldmanager simulates the API server's field manager: it computes a server-side apply, and updates
// managedFields. Kubernetes' own library is not used, because it parses a schema at program start, which would make
// every task start 10% slower.
package fieldmanager

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// These are the two values of the operation field in managedFields.
const (
	applyOperation  = "Apply"
	updateOperation = "Update"
)

// Writer simulates the writes of one field manager to objects of one kind.
type Writer struct {
	Manager     string
	Subresource string
	// Custom is the kind's schema, if it is a custom resource.
	Custom schema.CRDSchema
	// IgnoresStatus is true if the kind has a status subresource, so that a write to the main resource cannot change
	// the status.
	IgnoresStatus bool
}

func (w Writer) shapeOf(o object.Object) shape {
	fieldType, _ := schema.TypeOfKind(o.APIVersion(), o.Kind())
	return shape{builtin: schema.StructField{Type: fieldType}, custom: w.Custom}
}

// Apply returns the result of a server-side apply, before defaulting. stored is nil for a creation. Unless force is
// set, it returns a conflict error if the apply changes a field that another manager owns.
func (w Writer) Apply(stored, applied object.Object, force bool) (object.Object, error) {
	s, writer := w.shapeOf(applied), identity{w.Manager, applyOperation, w.Subresource}
	if path := s.duplicateKeyPath(nil, map[string]any(applied)); path != nil {
		list, key := path[:len(path)-1], path[len(path)-1]
		message := fmt.Sprintf("failed to create typed patch object: %s: duplicate entries for key %s", list, key)
		return nil, &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusInternalServerError, Message: message}}
	}
	all := entriesOf(stored)
	if stored != nil && len(all) == 0 {
		// The server gives the fields of an object without managedFields to this placeholder manager.
		placeholder := all.entryOf(identity{"before-first-apply", updateOperation, ""}, stored.APIVersion())
		placeholder.fields = w.withoutUnownable(s.compare(nil, stored).changed)
	}
	fields := fieldpath.NewSet()
	s.addFields(fields, nil, map[string]any(applied))
	own := all.entryOf(writer, applied.APIVersion())
	last := own.fields
	own.fields = w.withoutUnownable(fields)

	unpruned := s.merge(map[string]any(stored), map[string]any(applied))
	merged, _ := s.prune(unpruned, last, all.allOwnedFields().Union(fields)).(map[string]any)
	outcome := object.Object(merged).Copy()
	c := s.compare(stored, outcome)
	c.changed = w.withoutUnownable(c.changed)
	if err := all.conflicts(writer, c.changed.Difference(w.clientSideAppliedFields(s, stored))); err != nil && !force {
		return nil, err
	}
	all.takeFromOthers(writer, c)
	all.writeTo(outcome)
	if w.Manager == kubectl && outcome.Annotation(object.LastAppliedAnnotation) != "" {
		record := applied.Copy()
		record.DeleteWithEmptyParents("metadata", "annotations", object.LastAppliedAnnotation)
		outcome.Set(string(object.CanonicalJSON(record))+"\n", "metadata", "annotations", object.LastAppliedAnnotation)
	}
	return outcome, nil
}

// kubectl is the field manager that the API server treats specially. Its server-side apply takes over the fields of a
// client-side apply without conflicts, and keeps the last-applied annotation up to date.
const kubectl = "kubectl"

// clientSideAppliedFields returns the fields that kubectl's server-side apply may change without a conflict: those that
// still have the values from its last client-side apply.
func (w Writer) clientSideAppliedFields(s shape, stored object.Object) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if w.Manager != kubectl {
		return fields
	}
	record, err := object.Decode([]byte(stored.Annotation(object.LastAppliedAnnotation)))
	if err != nil {
		return fields
	}
	s.addFields(fields, nil, map[string]any(record))
	since := s.compare(record, stored)
	return fields.Difference(since.changed).Difference(since.removed)
}

// Update sets managedFields on the result of a write that is not a server-side apply. stored is nil for a creation.
func (w Writer) Update(stored, outcome object.Object) {
	all := entriesOf(outcome) // A client may set managedFields explicitly in its write.
	if len(all) == 0 {
		all = entriesOf(stored)
	}
	if len(all) > 0 || stored == nil {
		writer := identity{w.Manager, updateOperation, w.Subresource}
		c := w.shapeOf(outcome).compare(stored, outcome)
		c.changed = w.withoutUnownable(c.changed)
		all.takeFromOthers(writer, c)
		own := all.entryOf(writer, outcome.APIVersion())
		own.fields = own.fields.Difference(c.removed).Union(c.changed)
	}
	all.writeTo(outcome)
}

// withoutUnownable returns a field set without the fields that the server never lists in managedFields, such as the
// name and the UID.
func (w Writer) withoutUnownable(fields *fieldpath.Set) *fieldpath.Set {
	unowned := fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"))
	for _, key := range []string{"name", "namespace", "creationTimestamp", "uid", "generation", "managedFields", "resourceVersion"} {
		unowned.Insert(fieldpath.MakePathOrDie("metadata", key))
	}
	if w.IgnoresStatus {
		unowned.Insert(fieldpath.MakePathOrDie("status"))
	}
	return fields.RecursiveDifference(unowned).Difference(fieldpath.NewSet(fieldpath.MakePathOrDie("metadata")))
}
