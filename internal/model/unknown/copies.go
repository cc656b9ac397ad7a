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

// cidrRange matches a CIDR range such as 10.96.0.0/12. A dry run gives each new Service the first address of the
// cluster's range. A network policy or a proxy setting may contain that range, and must not be mistaken for a copy of
// the Service's address.
var cidrRange = lazy.Regexp(`(^|[^/\d.])(\d+\.){3}\d+/([12]?\d|3[01])\b`)

// span is a range of byte offsets in a string.
type span struct{ start, end int }

// DecodeIfSecretData decodes the value of a field from base64 if the field is in a Secret's data. It returns other values
// unchanged.
func DecodeIfSecretData(ref object.Ref, path object.Path, text string) string {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && ref.GroupKind() == object.Secret && path[0] == "data" &&
		utf8.Valid(decoded) {
		return string(decoded)
	}
	return text
}

// findCopies returns the ranges of a string that contain a known random value or a server-assigned value, such as a UID.
func (s *Set) findCopies(text string) (found []span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range s.values {
		for from := 0; strings.Contains(text[from:], value); {
			start := from + strings.Index(text[from:], value)
			from = start + len(value)
			found = append(found, span{start, from})
		}
	}
	text = cidrRange().ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat(" ", len(match)) })
	ends := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '-' }
	end := 0
	for word := range strings.FieldsFuncSeq(text, ends) {
		end += strings.Index(text[end:], word) + len(word)
		if s.assigned[word] || s.shared != nil && s.shared.Get(assignedKey+word, new(bool)) {
			found = append(found, span{end - len(word), end})
		}
	}
	return mergeSpans(found)
}

// mergeSpans sorts spans, and merges those that overlap or touch.
func mergeSpans(spans []span) (all []span) {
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

// AnyValueOccursIn reports whether a string contains a random or server-assigned value from the Set, either literally
// or encoded in base64.
func (s *Set) AnyValueOccursIn(text string) bool {
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		text += " " + string(decoded)
	}
	return len(s.findCopies(text)) > 0
}

// SplitIntoFixedAndUnknown splits a string into its fixed parts and the random or server-assigned values between them.
func (s *Set) SplitIntoFixedAndUnknown(text string) TextWithGaps {
	return withGaps(text, s.findCopies(text))
}

// withAlteredCopies appends a character to each random or server-assigned value in a string. It returns the new string
// and the new ranges of those values.
func (s *Set) withAlteredCopies(text string) (string, []span) {
	var changed strings.Builder
	copies := s.findCopies(text)
	from := 0
	for i, c := range copies {
		changed.WriteString(text[from:c.end] + "0")
		from = c.end
		copies[i] = span{c.start + i, changed.Len()}
	}
	return changed.String() + text[from:], copies
}

// AlterUnknownValues alters, in place, each string that contains a random or server-assigned value. Rendering a chart
// with the altered input then reveals which parts of the output depend on those values.
func (s *Set) AlterUnknownValues(value any) {
	object.ReplaceScalars(value, func(scalar any) any {
		text, isText := scalar.(string)
		if !isText {
			return scalar
		}
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			if changed, copies := s.withAlteredCopies(string(decoded)); len(copies) > 0 {
				return base64.StdEncoding.EncodeToString([]byte(changed))
			}
		}
		changed, _ := s.withAlteredCopies(text)
		return changed
	})
}
