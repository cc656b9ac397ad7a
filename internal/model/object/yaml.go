package object

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML formats an object as YAML with sorted keys. It returns "" for a nil Object.
func YAML(o Object) string {
	if o == nil {
		return ""
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if encoder.Encode(map[string]any(o)) != nil || encoder.Close() != nil {
		return string(CanonicalJSON(o)) + "\n" // JSON is valid YAML, so it serves as the fallback.
	}
	return out.String()
}
