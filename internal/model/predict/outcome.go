// Package predict is the one predictor. It says what a write would leave where the server cannot be
// asked, and whether a dry run's refusal would stand in the real run.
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

// Outcome returns what a creation or an update makes of an object, without the server's defaults.
// base is nil if there is no object.
func Outcome(base object.Object, m mutation.Mutation) (object.Object, error) {
	outcome, err := written(base, m)
	if err != nil {
		return nil, err
	}
	outcome.FoldStringData()
	KeepIdentity(outcome, base)
	return outcome, nil
}

func written(base object.Object, m mutation.Mutation) (object.Object, error) {
	if m.Target != nil {
		return mutation.WithoutEmptyFields(m.Target).Copy(), nil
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
	var structure schema.Type
	if m.PatchType != types.MergePatchType {
		structure, _ = schema.For(m.Ref.APIVersion, m.Ref.Kind)
	}
	if m.PatchType == types.StrategicMergePatchType && structure.Known() { // It may hold directives.
		original := map[string]any(mutation.WithoutEmptyFields(base).Copy())
		patched, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(original, map[string]any(body), structure)
		return object.Object(patched), err
	}
	return merge.Patch(mutation.WithoutEmptyFields(base), body, structure)
}

// KeepIdentity gives an outcome the fields by which later writes recognise the object that it came from.
func KeepIdentity(outcome, base object.Object) {
	for _, key := range []string{"uid", "resourceVersion", "creationTimestamp"} {
		if value := base.Get("metadata", key); value != nil {
			outcome.Set(value, "metadata", key)
		}
	}
}

// Replay returns base with the step from before to after made on it too. It carries the server's
// answer about the stored object over to one that earlier writes have changed.
func Replay(base, before, after object.Object) (object.Object, error) {
	step := mutation.NewDifference(object.Resource{}, before, after, "", mutation.Options{})
	step.Target = nil
	replayed, err := Outcome(base, step)
	if err != nil {
		return nil, err
	}
	structure, _ := schema.For(replayed.APIVersion(), replayed.Kind())
	dropEmptyMaps(replayed, structure)
	replayed.Set(after.Get("metadata", "managedFields"), "metadata", "managedFields")
	return replayed, nil
}

// dropEmptyMaps removes the maps, such as labels or a Secret's data, that the server omits when they have no keys.
func dropEmptyMaps(fields map[string]any, structure schema.Type) {
	for key, value := range fields {
		mapping, isMapping := value.(map[string]any)
		switch field := structure.Field(key); {
		case !isMapping || !field.Known():
		case field.IsStruct():
			dropEmptyMaps(mapping, field.Type)
		case len(mapping) == 0:
			delete(fields, key)
		}
	}
}

// Reapplied is the Outcome of a server-side apply whose manager's last one is known.
func Reapplied(base, last object.Object, m mutation.Mutation) (object.Object, error) {
	body, _ := m.Body.(object.Object)
	plain := func(o object.Object) object.Object {
		o = o.Copy()
		o.DropBookkeeping()
		o.FoldStringData()
		return o
	}
	structure, _ := schema.For(m.Ref.APIVersion, m.Ref.Kind)
	outcome, err := merge.ThreeWay(mutation.WithoutEmptyFields(base), plain(last), plain(body),
		structure, func(object.Path, any) bool { return false })
	if err != nil {
		return nil, err
	}
	// Unlike that merge, the server keeps an old alternative that the manager never applied.
	for _, field := range merge.Superseded(base, body) {
		if field.Locate(last) == nil {
			merge.CopyField(outcome, base, field)
		}
	}
	return outcome, nil
}
