package merge

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// PatchBetween returns the patch that turns live into target. If resourceVersion is not empty, the server rejects the patch
// unless the object still has that version. The result is a JSON merge patch, or a JSON patch if a null value must be
// stored, because null in a merge patch means "remove".
func PatchBetween(live, target object.Object, resourceVersion string) (types.PatchType, any) {
	if patch, ok := mergePatch(live, target); ok {
		if resourceVersion != "" {
			object.Object(patch).Set(resourceVersion, "metadata", "resourceVersion")
		}
		return types.MergePatchType, patch
	}
	// The operations replace whole top-level fields, so that none can fail before the server compares the
	// resourceVersion.
	var operations []map[string]any
	pointer := strings.NewReplacer("~", "~0", "/", "~1").Replace
	for key := range live {
		if _, kept := target[key]; !kept {
			operations = append(operations, map[string]any{"op": "remove", "path": "/" + pointer(key)})
		}
	}
	for key, value := range target {
		if was, had := live[key]; !had || !object.Equal(was, value) {
			operations = append(operations, map[string]any{"op": "add", "path": "/" + pointer(key), "value": value})
		}
	}
	if resourceVersion != "" {
		operations = append(operations, map[string]any{"op": "add", "path": "/metadata/resourceVersion", "value": resourceVersion})
	}
	return types.JSONPatchType, operations
}

// mergePatch returns the JSON merge patch from live to target. It returns false if the patch would have to store a null.
func mergePatch(live, target object.Object) (patch map[string]any, ok bool) {
	patch = map[string]any{}
	for _, d := range object.Compare(live, target) {
		if d.InAfter && containsNull(d.After) {
			return nil, false
		}
		object.Object(patch).Set(object.CopyValue(d.After), d.Path...)
	}
	return patch, true
}

// containsNull reports whether a value is null, or has a null in any mapping or list inside it.
func containsNull(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, field := range v {
			if containsNull(field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, containsNull)
	}
	return value == nil
}
