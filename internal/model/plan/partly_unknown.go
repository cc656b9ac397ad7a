package plan

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// FixedTextHash is the hash of one fixed piece of a string whose other pieces are unpredictable, such as the text around a
// generated password.
type FixedTextHash struct {
	// MaxGap is the maximum number of unpredictable bytes before the fixed piece. They may include a newline only if
	// GapMayHaveNewlines is set, and may not include a space if GapIsOneWord is set.
	MaxGap             int    `json:"gap,omitempty"`
	GapMayHaveNewlines bool   `json:"lines,omitempty"`
	GapIsOneWord       bool   `json:"oneWord,omitempty"`
	Length             int    `json:"length"`
	Fingerprint        string `json:"fingerprint"`
}

// plainWord matches a random sample that has only common characters. Its generator is then assumed never to produce a
// space.
var plainWord = lazy.Regexp(`^["']?[\w.:,/+=%-]+["',]*$`)

// fixedParts returns the hashed fixed pieces of the first of the patterns that matches a string, or nil if none matches.
func (c fingerprinter) fixedParts(text string, patterns []unknown.TextWithGaps) []FixedTextHash {
	const leeway = 64
	for _, o := range patterns {
		if !o.HasFixedText() {
			continue
		}
		parts := make([]FixedTextHash, len(o.Fixed))
		for i, fixed := range o.Fixed {
			parts[i] = (FixedTextHash{Length: len(fixed), Fingerprint: c.fingerprint(fixed)})
			if i > 0 {
				parts[i].MaxGap = 2*len(o.Gaps[i-1]) + leeway
				parts[i].GapMayHaveNewlines = strings.Contains(o.Gaps[i-1], "\n")
				parts[i].GapIsOneWord = plainWord().MatchString(o.Gaps[i-1])
			}
		}
		if c.matchesFixedParts(text, parts) {
			return parts
		}
	}
	return nil
}

// matchesFixedParts reports whether a string consists of the given fixed pieces in order, separated only by gaps within
// their limits.
func (c fingerprinter) matchesFixedParts(text string, parts []FixedTextHash) bool {
	for i, part := range parts {
		latest := min(part.MaxGap, len(text)-part.Length)
		if lineEnd := strings.IndexByte(text, '\n'); lineEnd >= 0 && !part.GapMayHaveNewlines {
			latest = min(latest, lineEnd)
		}
		if wordEnd := strings.IndexAny(text, " \t"); wordEnd >= 0 && part.GapIsOneWord {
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
func (c fingerprinter) mismatchedFields(w *PlannedWrite, ref object.Ref, fields leaves) (names []string) {
	for name, parts := range w.PartlyUnknown {
		l := fields[name]
		if text, isText := l.value.(string); !isText || !c.matchesFixedParts(unknown.DecodeIfSecretData(ref, l.path, text), parts) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
