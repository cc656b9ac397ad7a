package unknown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// token splits a string into words and the single characters between them. A PEM block, a timestamp, an IP address or a
// UUID is one token, because two random samples can share a part of such a value that a third sample would not.
var token = lazy.Regexp(`(?s)` + strings.Join([]string{
	`-----BEGIN .*?-----END [^-]*-----`,
	`(\d{4}-\d\d-\d\d[T _])?\d\d:\d\d[\d:.+]*Z?|\d{4}-\d\d-\d\d(T[\d-]+)?`,
	`(\d+\.){3}\d+\b`,
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
	`(assumed-node-|assumed://|known-only-when-applied-)\w+|\w+\.invalid\b`, // the placeholders that a preview invents
	`[A-Za-z0-9+$%\\]+| +|.`,
}, "|"))

// year matches a calendar year. The second preview runs about a year later, so "next year" in the first preview equals
// "this year" in the second, and a year must not be taken for fixed text.
var year = lazy.Regexp(`^2\d\d\d$`)

// shortestWord is the minimum length of a word that counts as fixed text. Two random strings can share a shorter word
// by chance, as two dates can share "01".
const shortestWord = 3

// TextWithGaps is a string split into fixed parts and unpredictable gaps. Gaps[i] is one sample of the text between
// Fixed[i] and Fixed[i+1].
type TextWithGaps struct{ Fixed, Gaps []string }

// HasFixedText reports whether the string has both an unpredictable part and some fixed text other than white space.
func (o TextWithGaps) HasFixedText() bool {
	return len(o.Gaps) > 0 && strings.TrimSpace(strings.Join(o.Fixed, "")) != ""
}

// gapsIn returns the ranges of a string that lie between the fixed parts, or nil if the string does not contain those
// parts.
func (o TextWithGaps) gapsIn(text string) (gaps []span) {
	if !o.HasFixedText() || !strings.HasPrefix(text, o.Fixed[0]) {
		return nil
	}
	from := len(o.Fixed[0])
	for i, fixed := range o.Fixed[1:] {
		length := strings.Index(text[from:], fixed)
		if isLast := i == len(o.Gaps)-1; isLast && strings.HasSuffix(text[from:], fixed) {
			length = len(text) - from - len(fixed)
		} else if isLast || length < 0 {
			return nil
		}
		gaps = append(gaps, span{from, from + length})
		from += length + len(fixed)
	}
	return gaps
}

func withGaps(text string, gaps []span) (o TextWithGaps) {
	from := 0
	for _, gap := range gaps {
		o.Fixed = append(o.Fixed, text[from:gap.start])
		o.Gaps = append(o.Gaps, text[gap.start:gap.end])
		from = gap.end
	}
	o.Fixed = append(o.Fixed, text[from:])
	return o
}

// templateFromSamples splits first into the parts that it shares with second, and gaps. gaps lists ranges already known
// to be unpredictable. The result is empty if the strings differ by more than replaced words: in their number of lines,
// by an inserted word, or in word order.
func templateFromSamples(first, second string, gaps []span) TextWithGaps {
	a, b := linesOfTokens(first), linesOfTokens(second)
	if len(a) != len(b) {
		return TextWithGaps{}
	}
	var found alignment
	for i := range a {
		found.align(a[i], b[i])
	}
	isMoved := func(word string) bool { return isWord(word) && slices.Contains(found.replacing, word) }
	if found.isUneven || slices.ContainsFunc(found.replaced, isMoved) {
		return TextWithGaps{}
	}
	for _, gap := range found.gaps {
		gaps = append(gaps, widenOverPunctuation(first, gap))
	}
	return withGaps(first, mergeSpans(gaps))
}

// linesOfTokens splits a string into lines of tokens. A PEM block is a single token, so it counts as one line.
func linesOfTokens(text string) [][]string {
	lines := [][]string{nil}
	for _, word := range token().FindAllString(text, -1) {
		if lines[len(lines)-1] = append(lines[len(lines)-1], word); word == "\n" {
			lines = append(lines, nil)
		}
	}
	return lines
}

func isWord(token string) bool {
	return len(strings.TrimSpace(token)) >= shortestWord && !year().MatchString(token)
}

func isPunctuation(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r))
}

// widenOverPunctuation extends a gap over the punctuation next to it, because two random passwords may start or end
// with the same symbol by chance. One character stays between the gap and a fixed word, so that "PASSWORD@prod" cannot
// match "PASSWORD@nonprod".
func widenOverPunctuation(text string, gap span) span {
	isInWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	before, after := strings.TrimRightFunc(text[:gap.start], isPunctuation), strings.TrimLeftFunc(text[gap.end:], isPunctuation)
	wide := span{len(before), len(text) - len(after)}
	if last, _ := utf8.DecodeLastRuneInString(before); isInWord(last) {
		wide.start = min(wide.start+1, gap.start)
	}
	if first, _ := utf8.DecodeRuneInString(after); isInWord(first) {
		wide.end = max(wide.end-1, gap.end)
	}
	return wide
}

// alignment finds the ranges in which two tokenised strings differ. The strings may have different numbers of tokens,
// because a random password can contain punctuation.
type alignment struct {
	end                 int // how many bytes of the first string have been processed
	gaps                []span
	replaced, replacing []string // the tokens inside the gaps, from the first and the second string
	isUneven            bool     // one string has tokens at a position where the other has none
}

// align skips the common prefix and suffix of two lines, and splits the rest at each word that both lines contain. What
// remains is recorded as gaps.
func (l *alignment) align(a, b []string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		l.end += len(a[0])
		a, b = a[1:], b[1:]
	}
	suffix := 0
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		suffix += len(a[len(a)-1])
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if i := slices.IndexFunc(a, func(word string) bool { return isWord(word) && slices.Contains(b, word) }); i >= 0 {
		j := slices.Index(b, a[i])
		l.align(a[:i], b[:j])
		l.align(a[i:], b[j:])
	} else if len(a)+len(b) > 0 {
		start := l.end
		l.end += len(strings.Join(a, ""))
		l.gaps = append(l.gaps, span{start, l.end})
		l.replaced = append(l.replaced, a...)
		l.replacing = append(l.replacing, b...)
		l.isUneven = l.isUneven || len(a) == 0 || len(b) == 0
	}
	l.end += suffix
}
