package ownership

import (
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/merge"
)

func TestDroppedFromAtomic(t *testing.T) {
	live := YAML(t, `{metadata: {labels: {a: x, b: x},
  managedFields: [{fieldsV1: {"f:metadata": {"f:labels": {"f:a": {}}}, "f:spec": {"f:selector": {}}}}]},
  spec: {selector: {a: x, b: x}}}`)
	for definition, want := range map[string]string{
		"spec: {selector: {a: z}}":       "spec.selector.b",
		"spec: {selector: {}}":           "spec.selector.a spec.selector.b",
		"spec: {selector: {a: x, b: z}}": "",
		"spec: {}":                       "",
		"metadata: {labels: {a: x}}":     "",
	} {
		Equal(t, definition, strings.Join(merge.FormatKeyedPaths(KeysDroppedFromAtomicMaps(live, YAML(t, definition)), live), " "), want)
	}
}
