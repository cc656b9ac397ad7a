package option

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

var errNotDict = errors.New("dictionary requested, could not parse JSON or key=value")

// ParseMap parses a dict from a string, in the three forms that Ansible accepts: JSON, a Python literal (which is what
// templating a dict into a string gives), and key=value pairs.
func ParseMap(s string) (map[string]any, error) {
	if !strings.HasPrefix(s, "{") {
		return parsePairs(s)
	}
	for _, spelling := range []string{s, pythonToJSON(s)} {
		var parsed map[string]any
		decoder := json.NewDecoder(strings.NewReader(spelling))
		decoder.UseNumber()
		if json.Valid([]byte(spelling)) && decoder.Decode(&parsed) == nil {
			object.ConvertJSONNumbers(parsed)
			return parsed, nil
		}
	}
	return nil, errNotDict
}

func pythonToJSON(literal string) string {
	tokens := regexp.MustCompile(`'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|True|False|None`)
	requote := strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`, `\x`, `\u00`)
	return tokens.ReplaceAllStringFunc(literal, func(token string) string {
		switch token {
		case "True", "False":
			return strings.ToLower(token)
		case "None":
			return "null"
		}
		return `"` + requote.Replace(token[1:len(token)-1]) + `"`
	})
}

// parsePairs parses key=value pairs that are separated by spaces or commas. Quotes and backslashes protect a separator.
func parsePairs(s string) (map[string]any, error) {
	var pairs []string
	var pair strings.Builder
	var quote rune
	escaped := false
	for _, r := range strings.TrimSpace(s) {
		switch {
		case escaped:
			pair.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case quote == 0 && (r == '\'' || r == '"'):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == ' ' || r == ','):
			pairs = append(pairs, pair.String())
			pair.Reset()
		default:
			pair.WriteRune(r)
		}
	}
	parsed := map[string]any{}
	for _, pair := range append(pairs, pair.String()) {
		if key, value, found := strings.Cut(pair, "="); found {
			parsed[key] = value
		} else if pair != "" {
			return nil, errNotDict
		}
	}
	if len(parsed) == 0 {
		return nil, errNotDict
	}
	return parsed, nil
}
