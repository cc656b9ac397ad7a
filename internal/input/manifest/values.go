package manifest

import (
	"fmt"
	"regexp"
)

// CheckValuesFile checks a YAML file that another library will parse, such as a Helm values file, for the same limits
// and mistakes as a manifest. Each document must be a mapping. It returns the text with only "---" between documents,
// and any warnings.
func CheckValuesFile(name, content string) (clean string, warnings []string, err error) {
	builder := builder{name: name, anyTag: true}
	for root, err := range syntaxTrees(content) {
		if err != nil {
			return "", nil, ExplainParseError(name, content, err)
		}
		value, err := builder.value(root, 0)
		if err != nil {
			return "", nil, ExplainParseError(name, content, err)
		}
		if _, isMapping := value.(map[string]any); !isMapping && value != nil {
			location := SourceLocation{Name: name, Line: root.Line}
			return "", nil, fmt.Errorf("%s: this must be a mapping of keys to values; check the space after each colon", location)
		}
	}
	directives := regexp.MustCompile(`(?m)^%YAML .*$`)
	return directives.ReplaceAllString(restartAfterEndMarkers(content), ""), builder.warnings, nil
}
