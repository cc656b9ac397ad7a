// Package predict computes the result of a write locally, for the cases where a server-side dry run is not possible. It
// also decides whether the server's rejection of a dry run would happen in the real run too.
package predict

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// ObjectAfterWrite returns the object that results from a creation or an update, without the server's defaults. base is the
// existing object, or nil.
func ObjectAfterWrite(base object.Object, m mutation.Mutation) (object.Object, error) {
	outcome, err := mergedObject(base, m)
	if err != nil {
		return nil, err
	}
	outcome.MergeStringDataIntoData()
	CopyUIDAndResourceVersion(outcome, base)
	return outcome, nil
}

func mergedObject(base object.Object, m mutation.Mutation) (object.Object, error) {
	if m.Target != nil {
		return mutation.WithoutServerNulls(m.Target).Copy(), nil
	}
	encoded, err := json.Marshal(m.Body)
	if err != nil {
		return nil, err
	}
	if m.PatchType == types.JSONPatchType {
		var operations []map[string]any
		if err := json.Unmarshal(encoded, &operations); err != nil {
			return nil, err
		}
		return merge.JSONPatch(base, operations)
	}
	body, err := object.Decode(encoded)
	if err != nil {
		return nil, err
	}
	var fieldType schema.Type
	if m.PatchType != types.MergePatchType {
		fieldType, _ = schema.TypeOfKind(m.Ref.APIVersion, m.Ref.Kind)
	}
	// A strategic merge patch may contain directives such as $patch, so the library applies it unchanged.
	if m.PatchType == types.StrategicMergePatchType && fieldType.IsKnown() {
		original := map[string]any(mutation.WithoutServerNulls(base).Copy())
		patched, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(original, map[string]any(body), fieldType)
		return object.Object(patched), err
	}
	return merge.Patch(mutation.WithoutServerNulls(base), body, fieldType)
}

// CopyUIDAndResourceVersion copies the UID, the resourceVersion and the creationTimestamp from base to a predicted
// object, so that the preconditions of later writes match.
func CopyUIDAndResourceVersion(outcome, base object.Object) {
	for _, key := range []string{"uid", "resourceVersion", "creationTimestamp"} {
		if value := base.Get("metadata", key); value != nil {
			outcome.Set(value, "metadata", key)
		}
	}
}

// ApplyDifference applies the difference between before and after to base. A dry run only knows the stored object, so this
// transfers its result to an object that earlier writes of the preview have changed.
func ApplyDifference(base, before, after object.Object) (object.Object, error) {
	step := mutation.NewPatchFromDiff(object.Resource{}, before, after, "", mutation.Options{})
	step.Target = nil
	replayed, err := ObjectAfterWrite(base, step)
	if err != nil {
		return nil, err
	}
	fieldType, _ := schema.TypeOfKind(replayed.APIVersion(), replayed.Kind())
	dropEmptyMaps(replayed, fieldType)
	replayed.Set(after.Get("metadata", "managedFields"), "metadata", "managedFields")
	return replayed, nil
}

// dropEmptyMaps removes empty maps, such as labels or a Secret's data, because the server omits them.
func dropEmptyMaps(fields map[string]any, fieldType schema.Type) {
	for key, value := range fields {
		mapping, isMapping := value.(map[string]any)
		switch field := fieldType.Field(key); {
		case !isMapping || !field.IsKnown():
		case field.IsStruct():
			dropEmptyMaps(mapping, field.Type)
		case len(mapping) == 0:
			delete(fields, key)
		}
	}
}

// ObjectAfterReapply predicts the result of a server-side apply, given the manifest that the same field manager applied
// last.
func ObjectAfterReapply(base, last object.Object, m mutation.Mutation) (object.Object, error) {
	body, _ := m.Body.(object.Object)
	plain := func(o object.Object) object.Object {
		o = o.Copy()
		o.DropServerMetadata()
		o.MergeStringDataIntoData()
		return o
	}
	fieldType, _ := schema.TypeOfKind(m.Ref.APIVersion, m.Ref.Kind)
	outcome, err := merge.ThreeWay(mutation.WithoutServerNulls(base), plain(last), plain(body),
		fieldType, func(object.Path, any) bool { return false })
	if err != nil {
		return nil, err
	}
	// The three-way merge drops a conflicting alternative, such as rollingUpdate. The server keeps it if this manager
	// never applied it.
	for _, field := range merge.LiveFieldsConflictingWithUnion(base, body) {
		if field.IndexedPathIn(last) == nil {
			merge.CopyField(outcome, base, field)
		}
	}
	return outcome, nil
}
