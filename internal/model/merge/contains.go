package merge

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// AlreadyContains reports whether live already has every value in a manifest, so that merging would change nothing. It
// is a quick check that copies nothing, and it may return false even if the merge would change nothing.
func AlreadyContains(live, definition object.Object) bool {
	t, _ := schema.TypeOfKind(live.APIVersion(), live.Kind())
	return alreadyContains(live, definition, t)
}

func alreadyContains(live, definition map[string]any, t schema.Type) bool {
	for key, wanted := range definition {
		current, has := live[key]
		wantedMapping, isMapping := wanted.(map[string]any)
		currentMapping, hasMapping := current.(map[string]any)
		switch {
		case wanted == nil:
			if has {
				return false
			}
		case isMapping && hasMapping && !t.Field(key).HasPatchStrategy():
			if !alreadyContains(currentMapping, wantedMapping, t.Field(key).Type) {
				return false
			}
		case !object.Equal(current, wanted) || object.HasNull(wanted):
			return false
		}
	}
	return true
}
