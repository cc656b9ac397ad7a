package manifest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The functions here respell what other parsers accept and this one does not. No line moves.

// restartAfterEndMarkers lets a document follow "..." with no "---", as YAML 1.2 does and the
// parser does not.
func restartAfterEndMarkers(content string) string {
	if !strings.Contains(content, "\n...") {
		return content
	}
	return regexp.MustCompile(`(?m)^\.\.\.([ \t\r]|$)`).ReplaceAllString(content, "---$1")
}

// joinSurrogates respells the escapes that to_json gives an emoji. Only the parser knows which of
// them stand inside double quotes, so it is asked, and only the line that it stops at is changed.
func joinSurrogates(content string) string {
	if !strings.Contains(content, `\ud8`) && !strings.Contains(content, `\uD8`) {
		return content
	}
	escapes := regexp.MustCompile(`\\\\|(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})`)
	join := func(pair string) string {
		var character string
		if pair == `\\` || json.Unmarshal([]byte(`"`+pair+`"`), &character) != nil {
			return pair
		}
		return character
	}
	const mostRounds = 1000
	lines := strings.SplitAfter(content, "\n")
	for range mostRounds {
		var err error
		for decoder := yaml.NewDecoder(strings.NewReader(content)); err == nil; {
			err = decoder.Decode(&yaml.Node{})
		}
		if !strings.Contains(err.Error(), "invalid Unicode character escape") {
			break
		}
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // The first line goes unnamed.
		for ; line <= len(lines) && escapes.ReplaceAllStringFunc(lines[line-1], join) == lines[line-1]; line++ {
		}
		if line > len(lines) {
			break
		}
		lines[line-1] = escapes.ReplaceAllStringFunc(lines[line-1], join)
		content = strings.Join(lines, "")
	}
	return content
}
