package manifest

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// The functions in this file rewrite YAML that other parsers accept and Go's parser does not. They keep line numbers
// unchanged.

// restartAfterEndMarkers replaces each "..." end marker with "---". YAML 1.2 allows a new document directly after
// "...", but Go's parser does not.
func restartAfterEndMarkers(content string) string {
	if !strings.Contains(content, "\n...") {
		return content
	}
	return regexp.MustCompile(`(?m)^\.\.\.([ \t\r]|$)`).ReplaceAllString(content, "---$1")
}

// hiddenBackslash is a Unicode noncharacter that temporarily replaces the backslashes in a surrogate pair such as
// \ud83d\ude00. Ansible's to_json writes emoji that way, and the YAML parser rejects it. The pair is decoded after
// parsing, because only then is it known whether the pair is inside double quotes.
const hiddenBackslash = "\ufdd0"

var hiddenPair = lazy.Regexp(`(?i)(` + hiddenBackslash + `ud[0-9a-f]{3}){2}`)

func hideSurrogates(content string) string {
	if !strings.Contains(content, `\ud`) && !strings.Contains(content, `\uD`) {
		return content
	}
	escapes := regexp.MustCompile(`\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`)
	return escapes.ReplaceAllStringFunc(content, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return strings.ReplaceAll(escape, `\`, hiddenBackslash)
	})
}

// joinSurrogates undoes hideSurrogates. A pair inside double quotes becomes its character, and any other pair becomes
// its original text.
func joinSurrogates(node *yaml.Node) {
	for _, child := range node.Content {
		joinSurrogates(child)
	}
	if !strings.Contains(node.Value, hiddenBackslash) {
		return
	}
	node.Value = hiddenPair().ReplaceAllStringFunc(node.Value, func(hidden string) string {
		pair := strings.ReplaceAll(hidden, hiddenBackslash, `\`)
		if node.Style&yaml.DoubleQuotedStyle != 0 {
			_ = json.Unmarshal([]byte(`"`+pair+`"`), &pair) // Two \u escapes are always valid JSON, so this cannot fail.
		}
		return pair
	})
}
