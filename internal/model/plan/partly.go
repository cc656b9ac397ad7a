package plan

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// Part is a fixed stretch of a text that is otherwise known only when applied.
type Part struct {
	// Gap is the most bytes that may come before the part. They end no line, unless Lines is set. With OneWord they hold no space either.
	Gap         int    `json:"gap,omitempty"`
	Lines       bool   `json:"lines,omitempty"`
	OneWord     bool   `json:"oneWord,omitempty"`
	Length      int    `json:"length"`
	Fingerprint string `json:"fingerprint"`
}

// plainWord matches a sample that is not drawn from all printable characters, among which would be the space.
var plainWord = lazy.Regexp(`^["']?[\w.:,/+=%-]+["',]*$`)

// parts returns those of the first outline that a text fits, or nil.
func (c fingerprinter) parts(text string, outlines []unknown.Outline) []Part {
	const leeway = 64
	for _, o := range outlines {
		if !o.HasFixedText() {
			continue
		}
		parts := make([]Part, len(o.Fixed))
		for i, fixed := range o.Fixed {
			parts[i] = (Part{Length: len(fixed), Fingerprint: c.fingerprint(fixed)})
			if i > 0 {
				parts[i].Gap = 2*len(o.Gaps[i-1]) + leeway
				parts[i].Lines = strings.Contains(o.Gaps[i-1], "\n")
				parts[i].OneWord = plainWord().MatchString(o.Gaps[i-1])
			}
		}
		if c.fits(text, parts) {
			return parts
		}
	}
	return nil
}

// fits reports whether a text is those parts, with only their gaps between.
func (c fingerprinter) fits(text string, parts []Part) bool {
	for i, part := range parts {
		latest := min(part.Gap, len(text)-part.Length)
		if lineEnd := strings.IndexByte(text, '\n'); lineEnd >= 0 && !part.Lines {
			latest = min(latest, lineEnd)
		}
		if wordEnd := strings.IndexAny(text, " \t"); wordEnd >= 0 && part.OneWord {
			latest = min(latest, wordEnd)
		}
		start := 0
		if i == len(parts)-1 {
			start = max(0, len(text)-part.Length)
		}
		for start <= latest && c.fingerprint(text[start:start+part.Length]) != part.Fingerprint {
			start++
		}
		if start > latest {
			return false
		}
		text = text[start+part.Length:]
	}
	return true
}

// mismatchedFields returns the partly known fields of a planned write for which an object has another text, or none.
func (c fingerprinter) mismatchedFields(w *Write, ref object.Ref, fields leaves) (names []string) {
	for name, parts := range w.PartlyUnknown {
		l := fields[name]
		if text, isText := l.value.(string); !isText || !c.fits(unknown.PlainText(ref, l.path, text), parts) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
