package unknown

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// network is a range of addresses. A dry run gives each Service the first address of the cluster's
// range, which a network policy or a proxy's settings may well name.
var network = lazy.Regexp(`(^|[^/\d.])(\d+\.){3}\d+/([12]?\d|3[01])\b`)

// span is a stretch of a text, in bytes.
type span struct{ start, end int }

// PlainText returns the text of an object's field, out of its base64 in a Secret.
func PlainText(ref object.Ref, path object.Path, text string) string {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && ref.GroupKind() == object.Secret && path[0] == "data" &&
		utf8.Valid(decoded) {
		return string(decoded)
	}
	return text
}

// copies returns where a text holds a random value or an assigned word.
func (s *Set) copies(text string) (found []span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		for from := 0; strings.Contains(text[from:], value); {
			start := from + strings.Index(text[from:], value)
			from = start + len(value)
			found = append(found, span{start, from})
		}
	}
	text = network().ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat(" ", len(match)) })
	ends := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '-' }
	end := 0
	for word := range strings.FieldsFuncSeq(text, ends) {
		end += strings.Index(text[end:], word) + len(word)
		if s.assigned[word] || s.shared != nil && s.shared.Get(assignedKey+word, new(bool)) {
			found = append(found, span{end - len(word), end})
		}
	}
	return joined(found)
}

// joined puts spans in order, and makes one of those that touch.
func joined(spans []span) (all []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, next := range spans {
		if last := len(all) - 1; last >= 0 && next.start <= all[last].end {
			all[last].end = max(all[last].end, next.end)
		} else {
			all = append(all, next)
		}
	}
	return all
}

// In reports whether a text holds a random value or an assigned word, as it is or in base64.
func (s *Set) In(text string) bool {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		text += " " + string(decoded)
	}
	return len(s.copies(text)) > 0
}

// Around returns the outline of a text that holds copies of unknown values.
func (s *Set) Around(text string) Outline { return withGaps(text, s.copies(text)) }

// perturbed adds a character to each copy of an unknown value, and returns where those then are.
func (s *Set) perturbed(text string) (string, []span) {
	var changed strings.Builder
	copies := s.copies(text)
	from := 0
	for i, c := range copies {
		changed.WriteString(text[from:c.end] + "0")
		from = c.end
		copies[i] = span{c.start + i, changed.Len()}
	}
	return changed.String() + text[from:], copies
}

// Perturb changes, in place, each text that holds an unknown value. A render from the result shows what depends on it.
func (s *Set) Perturb(value any) {
	object.Rewrite(value, func(scalar any) any {
		text, isText := scalar.(string)
		if !isText {
			return scalar
		}
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			if changed, copies := s.perturbed(string(decoded)); len(copies) > 0 {
				return base64.StdEncoding.EncodeToString([]byte(changed))
			}
		}
		changed, _ := s.perturbed(text)
		return changed
	})
}
