package merge

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// Patch returns live with a manifest merged into it by strategic merge. With the zero schema.Type, it is a JSON merge
// patch.
func Patch(live, definition object.Object, t schema.Type) (object.Object, error) {
	base := withNullsMarked(live)
	patch := definition.Copy()
	merged, err := withEscaping(t, func() (object.Object, error) { return mergeInRuns(mergeInputs{base, patch}, t, twoWay) }, base, patch)
	if err == nil {
		syncAliases(live, definition, merged)
	}
	return merged, err
}

// ThreeWay computes a client-side apply, as kubectl does. It merges a manifest into live, and removes the fields that
// are in the last-applied record but no longer in the manifest. isDefault reports whether a value in live is a server
// default.
func ThreeWay(live, record, definition object.Object, t schema.Type, isDefault func(object.Path, any) bool) (object.Object, error) {
	base := withNullsMarked(live)
	applied := record.Copy()
	wanted := definition.Copy()
	merged, err := withEscaping(t, func() (object.Object, error) {
		foreignFields{isDefault}.protect(applied, wanted, base, t, nil)
		return mergeInRuns(mergeInputs{base, wanted, applied}, t, threeWay)
	}, base, applied, wanted)
	if err == nil {
		syncAliases(live, definition, merged)
	}
	return merged, err
}

func twoWay(s mergeInputs, t schema.Type) (object.Object, error) {
	return strategicMerge(s[0], s[1], t)
}

func threeWay(s mergeInputs, t schema.Type) (object.Object, error) {
	patch, err := threeWayPatch(s[2], s[1], s[0], t)
	if err != nil {
		return nil, err
	}
	return strategicMerge(s[0], patch, t)
}

func threeWayPatch(record, definition, live object.Object, t schema.Type) (object.Object, error) {
	var encoded [3][]byte
	for i, o := range []object.Object{record, definition, live} {
		var err error
		if encoded[i], err = json.Marshal(o); err != nil {
			return nil, err
		}
	}
	const overwrite = true
	patch, err := strategicpatch.CreateThreeWayMergePatch(encoded[0], encoded[1], encoded[2], t, overwrite)
	if err != nil {
		return nil, err
	}
	return object.Decode(patch)
}

func strategicMerge(live, patch object.Object, t schema.Type) (object.Object, error) {
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(strategicpatch.JSONMap(live), strategicpatch.JSONMap(patch), t)
	return object.Object(merged), err
}

// withEscaping escapes the objects in place, runs a strategic merge on them, and unescapes the result. See [escape].
func withEscaping(t schema.Type, merge func() (object.Object, error), objects ...object.Object) (merged object.Object, err error) {
	defer func() {
		// Kubernetes' strategicpatch library panics on some lists whose items have the wrong type.
		if recover() != nil {
			err = fmt.Errorf("cannot merge the definition: one of its lists has an item of the wrong type")
		}
	}()
	escape(t, objects)
	if merged, err = merge(); err != nil {
		return nil, fmt.Errorf("cannot merge the definition: %w", err)
	}
	unescape(map[string]any(merged))
	return resolveNulls(merged), nil
}
