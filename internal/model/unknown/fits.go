package unknown

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Fits reports whether a stored value could be a third draw: whether it is the same as two draws wherever those are the same.
func Fits(stored, first, second any) bool {
	if object.Equal(first, second) {
		return object.Equal(stored, first)
	}
	switch a := first.(type) {
	case string:
		if b, ok := second.(string); ok {
			s, _ := stored.(string)
			return textFits(s, a, b)
		}
	case map[string]any:
		if b, ok := second.(map[string]any); ok {
			s, _ := stored.(map[string]any)
			for key := range a {
				if _, shared := b[key]; shared && !Fits(s[key], a[key], b[key]) {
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
			if sameItems(a, b) { // Only the order varies.
				return sameItems(s, a)
			}
			for i := range a {
				if !Fits(s[i], a[i], b[i]) {
					return false
				}
			}
		}
	}
	return true
}

// textFits compares a file line by line, so that one generated password does not hide the rest of
// it. The lines may come in any order, as a loop over keys gives them.
func textFits(stored, first, second string) bool {
	for _, text := range []string{first, second} {
		// Two generated keys or certificates can share a line by chance.
		if !strings.Contains(text, "\n") || !utf8.ValidString(text) || strings.Contains(text, "-----BEGIN") {
			return true
		}
	}
	s := CountLines(stored)
	a := CountLines(first)
	b := CountLines(second)
	for line := range a {
		if s[line] < min(a[line], b[line]) {
			return false
		}
	}
	length := strings.Count(first, "\n")
	return length != strings.Count(second, "\n") || length == strings.Count(stored, "\n")
}

// CountLines counts how often a text has each line.
func CountLines(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		counts[strings.TrimRight(line, ",\r\n")]++ // A list's last item has no comma.
	}
	return counts
}

func sameItems(a, b []any) bool {
	spelled := func(items []any) []string {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = string(object.Canonical(item))
		}
		slices.Sort(texts)
		return texts
	}
	return slices.Equal(spelled(a), spelled(b))
}
