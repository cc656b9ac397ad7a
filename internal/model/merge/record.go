package merge

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// ReadRecord returns what an earlier client-side apply wrote, or nil if there is no usable record.
// The standard annotation wins over ours: if both are there, kubectl has applied since.
func ReadRecord(live object.Object) (object.Object, error) {
	record, _ := object.Decode([]byte(live.Annotation(object.LastApplied)))
	if packed := live.Annotation(object.AppliedShape); record == nil && packed != "" {
		var err error
		if record, err = object.Unpack(packed); errors.Is(err, object.ErrNewerFormat) {
			return nil, fmt.Errorf("cannot read the annotation %s: %w", object.AppliedShape, err)
		}
	}
	if record == nil {
		return nil, nil
	}
	return normalizeRecord(record), nil
}

// AsRecord returns the record that an apply of a definition would have left.
func AsRecord(definition object.Object) object.Object { return normalizeRecord(definition.Copy()) }

// normalizeRecord reduces a record to what matters for removal. It edits record in place.
func normalizeRecord(record object.Object) object.Object {
	record.FoldStringData()
	record.DropBookkeeping()
	record.DropRecord()
	if len(record.Map("metadata", "annotations")) == 0 { // kubectl records an empty mapping.
		record.Delete("metadata", "annotations")
	}
	record.Delete("metadata", "namespace")
	record.Delete("metadata", "name")
	delete(record, "apiVersion")
	delete(record, "kind")
	return record
}

// WriteRecord stores in target the record of a definition as its author wrote it. A record that
// target already has stays byte for byte if it means the same, so that tools can take turns.
func WriteRecord(target, written object.Object) {
	standard := string(object.Canonical(written))
	old := target.Annotation(object.LastApplied)
	if old != standard && sameRecord(old, written) {
		standard = old
	}
	oldShape, _ := object.Unpack(target.Annotation(object.AppliedShape))
	packed := target.Annotation(object.AppliedShape)
	target.DropRecord()

	size := len(object.LastApplied) + len(standard)
	for key := range target.Map("metadata", "annotations") {
		size += len(key) + len(target.Annotation(key))
	}
	if size <= validation.TotalAnnotationSizeLimitB {
		target.Set(standard, "metadata", "annotations", object.LastApplied)
		return
	}
	t, _ := schema.For(written.APIVersion(), written.Kind())
	record := map[string]any(normalizeRecord(written.Copy()))
	shape, _ := shapeOf(record, schema.Field{Type: t}).(map[string]any)
	if !object.Equal(shape, oldShape) {
		packed = object.Pack(shape)
	}
	target.Set(packed, "metadata", "annotations", object.AppliedShape)
}

func sameRecord(annotation string, written object.Object) bool {
	record, err := object.Decode([]byte(annotation))
	if err != nil || record == nil {
		return false
	}
	return object.Equal(normalizeRecord(record), normalizeRecord(written.Copy()))
}

// shapeOf keeps what removal needs: keys, nulls, and what identifies the items of merging lists.
func shapeOf(value any, field schema.Field) any {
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
		if !field.Merges() {
			break
		}
		shape := make([]any, len(v))
		for i, item := range v {
			shape[i] = item
			if identity, keyed := stepTo(item, field.MergeKey()); keyed {
				itemShape, _ := shapeOf(item, schema.Field{Type: field.Item()}).(map[string]any)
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
