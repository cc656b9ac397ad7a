package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Span is where a secret stands in a text, in bytes.
type Span struct{ Start, End int }

func (s Span) in(text string) string { return text[s.Start:s.End] }

// Finder returns where a text holds secrets. Every Finder must see a text before any of it is masked,
// since masking a part of a secret makes the rest of it unrecognisable.
type Finder func(text string) []Span

// FindNothing is the Finder of a caller that knows no secret.
func FindNothing(string) []Span { return nil }

// inOrder sorts spans, and drops repeats.
func inOrder(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return slices.Compact(spans)
}

// Mask hides some spans of a text.
func Mask(text string, spans []Span) string { return Replacer(nil).replace(text, nil, spans) }

// replace shows what the Replacer returns for each credential, and Masked for each known secret. Spans that
// overlap are replaced as one, by the longest of their replacements, so that "*** (before)" is kept.
func (r Replacer) replace(text string, credentials, known []Span) string {
	type replacement struct {
		Span
		shown string
	}
	var all []replacement
	for _, s := range inOrder(credentials) {
		if shown := r(s.in(text)); shown != s.in(text) {
			all = append(all, replacement{s, shown})
		}
	}
	for _, s := range known {
		all = append(all, replacement{s, Masked})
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
