package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Span is the byte range of a secret in a string.
type Span struct{ Start, End int }

func (s Span) in(text string) string { return text[s.Start:s.End] }

// FindFunc returns the ranges of the secrets in a string. Run all Finders on the original string before masking anything,
// because masking a part of a secret makes the rest of it unrecognisable.
type FindFunc func(text string) []Span

// FindNothing is a FindFunc that finds no secrets.
func FindNothing(string) []Span { return nil }

// sortedSpans sorts spans and removes duplicates.
func sortedSpans(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return slices.Compact(spans)
}

// MaskSpans replaces the given ranges of a string with "***".
func MaskSpans(text string, spans []Span) string {
	return ReplacementFunc(nil).replace(text, nil, spans)
}

// replace substitutes the ReplacementFunc's result for each credential, and "***" for each known secret. Overlapping ranges
// are replaced together by the longest of their replacements, so that "*** (before)" wins over "***".
func (r ReplacementFunc) replace(text string, credentials, known []Span) string {
	type replacement struct {
		Span
		shown string
	}
	var all []replacement
	for _, s := range sortedSpans(credentials) {
		if shown := r(s.in(text)); shown != s.in(text) {
			all = append(all, replacement{s, shown})
		}
	}
	for _, s := range known {
		all = append(all, replacement{s, MaskText})
	}
	slices.SortFunc(all, func(a, b replacement) int { return a.Start - b.Start })
	var replaced strings.Builder
	done, shown := 0, ""
	for _, next := range all {
		if next.Start >= done {
			replaced.WriteString(shown + text[done:next.Start])
			shown = ""
		}
		if len(next.shown) > len(shown) {
			shown = next.shown
		}
		done = max(done, next.End)
	}
	return replaced.String() + shown + text[done:]
}
