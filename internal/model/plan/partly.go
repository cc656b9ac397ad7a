package plan

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// Part is the hash of one fixed piece of a string whose other pieces are unpredictable, such as the text around a
// generated password.
type Part struct {
	// Gap is the maximum number of unpredictable bytes before the fixed piece. They may include a newline only if Lines
	// is set, and may not include a space if OneWord is set.
	Gap         int    `json:"gap,omitempty"`
	Lines       bool   `json:"lines,omitempty"`
	OneWord     bool   `json:"oneWord,omitempty"`
	Length      int    `json:"length"`
	Fingerprint string `json:"fingerprint"`
}

// plainWord matches a random sample that has only common characters. Its generator is then assumed never to produce a
// space.
var plainWord = lazy.Regexp(`^["']?[\w.:,/+=%-]+["',]*$`)

// parts returns the hashed fixed pieces of the first of the outlines that matches a string, or nil if none matches.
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

// fits reports whether a string consists of the given fixed pieces in order, separated only by gaps within their
// limits.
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

// mismatchedFields returns the partly predictable fields of a planned write whose actual value is missing, or does not
// contain the planned fixed text.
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
