package merge

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/hawser-k8s/hawser/internal/object"
	"github.com/hawser-k8s/hawser/internal/schema"
)

// Patch returns live with a definition merged in. With the zero Type that is a JSON merge patch.
func Patch(live, definition object.Object, t schema.Type) (object.Object, error) {
	live, definition = marked(live), definition.Copy()
	return disguised(t, func() (object.Object, error) { return strategic(live, definition, t) }, live, definition)
}

// ThreeWay returns live with a definition merged in, and without what the record says was applied
// before and the definition now lacks. isDefault tells a custom resource's defaulted field from
// one that somebody wrote.
func ThreeWay(live, record, definition object.Object, t schema.Type, isDefault func(object.Path, any) bool) (object.Object, error) {
	live, record, definition = marked(live), record.Copy(), definition.Copy()
	return disguised(t, func() (object.Object, error) {
		sharing{isDefault}.spare(record, definition, live, t, nil)
		var encoded [3][]byte
		for i, o := range []object.Object{record, definition, live} {
			var err error
			if encoded[i], err = json.Marshal(o); err != nil {
				return nil, err
			}
		}
		patch, err := strategicpatch.CreateThreeWayMergePatch(encoded[0], encoded[1], encoded[2], t, true)
		if err != nil {
			return nil, err
		}
		decoded, err := object.Decode(patch)
		if err != nil {
			return nil, err
		}
		return strategic(live, decoded, t)
	}, live, record, definition)
}

func strategic(live, patch object.Object, t schema.Type) (object.Object, error) {
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(strategicpatch.JSONMap(live), strategicpatch.JSONMap(patch), t)
	return object.Object(merged), err
}

// disguised runs a merge over objects that have been made safe for it, in place.
func disguised(t schema.Type, merge func() (object.Object, error), objects ...object.Object) (merged object.Object, err error) {
	defer func() {
		// The library panics on some lists that hold the wrong type of item.
		if recover() != nil {
			err = fmt.Errorf("cannot merge the definition: one of its lists has an item of the wrong type")
		}
	}()
	disguise(t, objects)
	if merged, err = merge(); err != nil {
		return nil, fmt.Errorf("cannot merge the definition: %w", err)
	}
	reveal(map[string]any(merged))
	return settle(merged), nil
}
