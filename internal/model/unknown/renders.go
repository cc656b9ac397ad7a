package unknown

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// MatchesBothRenders reports whether a stored value could have come from the same template as two renders of it. The
// stored value must match wherever the two renders agree with each other, and may be anything where they differ.
func MatchesBothRenders(stored, first, second any) bool {
	if object.Equal(first, second) {
		return object.Equal(stored, first)
	}
	switch a := first.(type) {
	case string:
		if b, ok := second.(string); ok {
			s, _ := stored.(string)
			return textMatchesBothRenders(s, a, b)
		}
	case map[string]any:
		if b, ok := second.(map[string]any); ok {
			s, _ := stored.(map[string]any)
			for key := range a {
				if _, shared := b[key]; shared && !MatchesBothRenders(s[key], a[key], b[key]) {
					return false
				}
			}
			keys := slices.Sorted(maps.Keys(a))
			return !slices.Equal(keys, slices.Sorted(maps.Keys(b))) || slices.Equal(keys, slices.Sorted(maps.Keys(s)))
		}
	case []any:
		if b, ok := second.([]any); ok && len(a) == len(b) {
			s, _ := stored.([]any)
			if len(s) != len(a) {
				return false
			}
			if sameItems(a, b) { // The two renders differ only in the order of the items.
				return sameItems(s, a)
			}
			for i := range a {
				if !MatchesBothRenders(s[i], a[i], b[i]) {
					return false
				}
			}
		}
	}
	return true
}

// textMatchesBothRenders reports whether a stored multi-line string has all the lines that two renders share, so that
// one generated password does not hide other changes in the same file. Line order is ignored, because a template's loop
// over keys may have no fixed order.
func textMatchesBothRenders(stored, first, second string) bool {
	for _, text := range []string{first, second} {
		// Single lines, binary data and PEM blocks are not compared. Two generated keys or certificates can share a
		// line by chance.
		if !strings.Contains(text, "\n") || !utf8.ValidString(text) || strings.Contains(text, "-----BEGIN") {
			return true
		}
	}
	s := LineFrequencies(stored)
	a := LineFrequencies(first)
	b := LineFrequencies(second)
	for line := range a {
		if s[line] < min(a[line], b[line]) {
			return false
		}
	}
	length := strings.Count(first, "\n")
	return length != strings.Count(second, "\n") || length == strings.Count(stored, "\n")
}

// LineFrequencies returns how many times each line occurs in a string, ignoring trailing commas.
func LineFrequencies(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		counts[strings.TrimRight(line, ",\r\n")]++ // In JSON, whether an item ends in a comma depends on its position.
	}
	return counts
}

func sameItems(a, b []any) bool {
	sortedJSON := func(items []any) []string {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = string(object.CanonicalJSON(item))
		}
		slices.Sort(texts)
		return texts
	}
	return slices.Equal(sortedJSON(a), sortedJSON(b))
}
