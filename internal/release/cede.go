package release

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/object"
)

// handTools are the field managers through which people edit objects. Any other is a controller.
var handTools = []string{
	"helm", "hawser", "kubectl", "oc", "k9s", "dashboard", "headlamp", "node-fetch", "Mozilla",
	"OpenAPI-Generator", "python-requests", "curl", "Go-http-client", "before-first-apply",
}

// cede removes from wanted the fields that a controller has taken over in the live object, such as
// replicas under an autoscaler.
func cede(wanted, live object.Object) {
	for _, entry := range live.Objects("metadata", "managedFields") {
		manager := entry.String("manager")
		if !slices.Contains(handTools, manager) && !strings.HasPrefix(manager, "kubectl") {
			removeOwned(map[string]any(wanted), entry.Map("fieldsV1"), nil)
		}
	}
}

// removeOwned walks a fieldsV1 tree. keys are the fields that identify a list's item, which stay.
func removeOwned(value any, owned, keys map[string]any) {
	for spelling, below := range owned {
		more, _ := below.(map[string]any)
		kind, name, _ := strings.Cut(spelling, ":")
		switch v := value.(type) {
		case map[string]any:
			if kind == "f" && len(more) > 0 {
				removeOwned(v[name], more, nil)
			} else if kind == "f" && keys[name] == nil {
				delete(v, name)
			}
		case []any:
			var itemKeys map[string]any
			if kind != "k" || json.Unmarshal([]byte(name), &itemKeys) != nil {
				continue
			}
			for _, item := range v {
				if hasKeys(item, itemKeys) {
					removeOwned(item, more, itemKeys)
				}
			}
		}
	}
}

// hasKeys lets a manifest leave out a key that has a default, such as a port's protocol.
func hasKeys(item any, keys map[string]any) bool {
	fields, _ := item.(map[string]any)
	for key, value := range keys {
		if fields[key] != nil && !object.Equal(fields[key], value) {
			return false
		}
	}
	return true
}
