package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ValuesAndTheirFragments returns the values of a Secret, and the lines and words in them that do not look like ordinary
// words. A program that has read the Secret may print any of these alone, or joined to other text as in -pPASSWORD.
func ValuesAndTheirFragments(o object.Object) (parts []string) {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',;:=<>{}[]`, r) }
	for key := range o.Map("data") {
		decoded, _ := base64.StdEncoding.DecodeString(o.String("data", key)) // The API server has already validated the base64.
		value := strings.TrimSpace(string(decoded))
		if len(value) >= minCredentialLength {
			parts = append(append(parts, value), embeddedBase64(value)...)
		}
		for _, part := range append(strings.FieldsFunc(value, isSeparator), strings.Split(value, "\n")...) {
			if part = strings.TrimSpace(part); isDistinctive(part) {
				parts = append(parts, part)
			}
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// FindOccurrences returns the ranges of a string in which any of the given values occur.
func FindOccurrences(text string, values []string) (spans []Span) {
	for _, value := range values {
		for from := 0; value != ""; {
			at := strings.Index(text[from:], value)
			if at < 0 {
				break
			}
			spans = append(spans, Span{from + at, from + at + len(value)})
			from += at + len(value)
		}
	}
	return spans
}
