package merge

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// ReadLastApplied returns the manifest that the last client-side apply recorded in an object's annotations, or nil if there
// is no usable record. If both kubectl's annotation and Hawser's compact one exist, kubectl applied more recently, so
// its annotation is used.
func ReadLastApplied(live object.Object) (object.Object, error) {
	record, _ := object.Decode([]byte(live.Annotation(object.LastAppliedAnnotation)))
	if packed := live.Annotation(object.CompactLastAppliedAnnotation); record == nil && packed != "" {
		var err error
		if record, err = object.DecompressFromText(packed); errors.Is(err, object.ErrNewerFormat) {
			return nil, fmt.Errorf("cannot read the annotation %s: %w", object.CompactLastAppliedAnnotation, err)
		}
	}
	if record == nil {
		return nil, nil
	}
	return normalizeRecord(record), nil
}

// AsLastApplied returns the last-applied record that a client-side apply of a manifest would have left.
func AsLastApplied(definition object.Object) object.Object { return normalizeRecord(definition.Copy()) }

// normalizeRecord removes, in place, the parts of a last-applied record that play no role in deciding which fields to
// remove.
func normalizeRecord(record object.Object) object.Object {
	record.MergeStringDataIntoData()
	record.DropServerMetadata()
	record.DropLastApplied()
	// kubectl records an empty annotations mapping even if the manifest has none.
	if len(record.Map("metadata", "annotations")) == 0 {
		record.Delete("metadata", "annotations")
	}
	record.Delete("metadata", "namespace")
	record.Delete("metadata", "name")
	delete(record, "apiVersion")
	delete(record, "kind")
	return record
}

// WriteLastApplied stores a manifest in target's last-applied annotation, or in Hawser's compact annotation if it is too
// large. An existing record with the same meaning is kept byte for byte, so that alternating with kubectl causes no
// change.
func WriteLastApplied(target, written object.Object) {
	standard := string(object.CanonicalJSON(written))
	old := target.Annotation(object.LastAppliedAnnotation)
	if old != standard && sameRecord(old, written) {
		standard = old
	}
	oldShape, _ := object.DecompressFromText(target.Annotation(object.CompactLastAppliedAnnotation))
	packed := target.Annotation(object.CompactLastAppliedAnnotation)
	target.DropLastApplied()

	size := len(object.LastAppliedAnnotation) + len(standard)
	for key := range target.Map("metadata", "annotations") {
		size += len(key) + len(target.Annotation(key))
	}
	if size <= validation.TotalAnnotationSizeLimitB {
		target.Set(standard, "metadata", "annotations", object.LastAppliedAnnotation)
		return
	}
	t, _ := schema.TypeOfKind(written.APIVersion(), written.Kind())
	record := map[string]any(normalizeRecord(written.Copy()))
	shape, _ := shapeOf(record, schema.StructField{Type: t}).(map[string]any)
	if !object.Equal(shape, oldShape) {
		packed = object.CompressToText(shape)
	}
	target.Set(packed, "metadata", "annotations", object.CompactLastAppliedAnnotation)
}

func sameRecord(annotation string, written object.Object) bool {
	record, err := object.Decode([]byte(annotation))
	if err != nil || record == nil {
		return false
	}
	return object.Equal(normalizeRecord(record), normalizeRecord(written.Copy()))
}

// shapeOf returns a value with every scalar replaced by 0, except the merge keys of list items. Keys, nulls and item
// identities are all that a later apply needs to know which fields to remove.
func shapeOf(value any, field schema.StructField) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		shape := make(map[string]any, len(v))
		for key, item := range v {
			shape[key] = shapeOf(item, field.Field(key))
		}
		return shape
	case []any:
		if !field.IsMergingList() {
			break
		}
		shape := make([]any, len(v))
		for i, item := range v {
			shape[i] = item
			if identity, keyed := stepToItem(item, field.MergeKey()); keyed {
				itemShape, _ := shapeOf(item, schema.StructField{Type: field.ListItemType()}).(map[string]any)
				for key, value := range identity.Keys {
					itemShape[key] = value
				}
				shape[i] = itemShape
			}
		}
		return shape
	}
	return int64(0)
}
