package merge

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// JSONPatch returns live with an RFC 6902 JSON patch applied, using the same library as the API server. Unlike the
// server's error, its error says which operation failed.
func JSONPatch(live object.Object, operations []map[string]any) (object.Object, error) {
	document, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	for i, operation := range operations {
		if document, err = applyOperation(document, operation); err != nil {
			return nil, fmt.Errorf("operation %d of the patch (%v %v): %w", i+1, operation["op"], operation["path"], err)
		}
	}
	patched, err := object.Decode(document)
	if err != nil || patched.Ref() != live.Ref() {
		return nil, errors.New("a patch cannot change the apiVersion, kind, namespace or name")
	}
	if version := patched.ResourceVersion(); version != "" && version != live.ResourceVersion() {
		return nil, fmt.Errorf("the patch asks for resourceVersion %s, but the object has been modified and is at %s",
			version, live.ResourceVersion())
	}
	return patched, nil
}

func applyOperation(document []byte, operation map[string]any) ([]byte, error) {
	_, hasValue := operation["value"]
	if op := operation["op"]; !hasValue && (op == "add" || op == "replace" || op == "test") {
		return nil, errors.New("it has no value")
	}
	encoded, err := json.Marshal([]any{operation})
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		return nil, err
	}
	return patch.Apply(document)
}
