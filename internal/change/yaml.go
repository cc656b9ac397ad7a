package change

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hawser-k8s/hawser/internal/object"
)

// YAML writes one side of a Change, with sorted keys. A missing side is "".
func YAML(o object.Object) string {
	if o == nil {
		return ""
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if encoder.Encode(map[string]any(o)) != nil || encoder.Close() != nil {
		return string(object.Canonical(o)) + "\n" // JSON is YAML too.
	}
	return out.String()
}
