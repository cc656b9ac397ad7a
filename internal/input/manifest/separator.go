package manifest

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// secondManifestLine detects two manifests that lack a "---" between them, and returns the line on which the second starts,
// or 0. Below the top level it requires a duplicate metadata key, because a duplicate kind can also come from object
// references.
func secondManifestLine(mapping *yaml.Node, isTop bool) (line int) {
	count := map[string]int{}
	named := 0
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "items"}, key.Value) {
			continue
		}
		count[key.Value]++
		if count[key.Value] == 2 && line == 0 {
			line = key.Line
		}
		if key.Value == "metadata" && nodeAt(value, []string{"name"}) != value {
			named++
		}
	}
	twoKinds := count["kind"] > 1 && (count["metadata"] > 1 || isTop && count["apiVersion"] > 1)
	if twoKinds || isTop && (named > 1 || count["items"] > 1) {
		return line
	}
	return 0
}

func missingSeparatorError(location SourceLocation, isTop bool) error {
	separator := `a line of "---"`
	if !isTop {
		separator = `a list item's "- "`
	}
	return fmt.Errorf("%s: a second manifest starts here without %s, so it replaces the one before it; add that", location, separator)
}
