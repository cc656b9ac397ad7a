package merge

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Diff returns the patch that turns live into target. If resourceVersion is not empty, the server rejects the patch
// unless the object still has that version. The result is a JSON merge patch, or a JSON patch if a null value must be
// stored, because null in a merge patch means "remove".
func Diff(live, target object.Object, resourceVersion string) (types.PatchType, any) {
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

func mergePatch(live, target map[string]any) (patch map[string]any, ok bool) {
	patch = map[string]any{}
	for key := range live {
		if _, kept := target[key]; !kept {
			patch[key] = nil
		}
	}
	for key, value := range target {
		was, had := live[key]
		if had && object.Equal(was, value) {
			continue
		}
		wasMapping, _ := was.(map[string]any)
		if mapping, isMapping := value.(map[string]any); isMapping {
			value, ok = mergePatch(wasMapping, mapping)
		} else {
			ok = !holdsNull(value)
		}
		if !ok {
			return nil, false
		}
		patch[key] = value
	}
	return patch, true
}

func holdsNull(value any) (found bool) {
	object.Rewrite(value, func(scalar any) any {
		found = found || scalar == nil
		return scalar
	})
	return found
}
