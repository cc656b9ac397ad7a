package unknown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// token finds the words of a text, and the single characters between them. It keeps whole what can be generated and has
// parts that two draws may share, though a third would not.
var token = lazy.Regexp(`(?s)` + strings.Join([]string{
	`-----BEGIN .*?-----END [^-]*-----`,
	`(\d{4}-\d\d-\d\d[T _])?\d\d:\d\d[\d:.+]*Z?|\d{4}-\d\d-\d\d(T[\d-]+)?`,
	`(\d+\.){3}\d+\b`,
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`,
	`(assumed-node-|assumed://|known-only-when-applied-)\w+|\w+\.invalid\b`, // what a preview makes up
	`[A-Za-z0-9+$%\\]+| +|.`,
}, "|"))

// year is the same in two draws for another reason: this year's next year is the second preview's own.
var year = lazy.Regexp(`^2\d\d\d$`)

// shortestWord is the length below which two texts can share a word by chance, as two dates do.
const shortestWord = 3

// Outline is a text that is partly unknown: Gaps[i] is a sample of what stands between Fixed[i] and Fixed[i+1].
type Outline struct{ Fixed, Gaps []string }

// HasFixedText reports whether an outline has both a gap and some fixed text.
func (o Outline) HasFixedText() bool {
	return len(o.Gaps) > 0 && strings.TrimSpace(strings.Join(o.Fixed, "")) != ""
}

// gapsIn returns where the gaps are in a text that has the outline's fixed parts, or nil.
func (o Outline) gapsIn(text string) (gaps []span) {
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

func withGaps(text string, gaps []span) (o Outline) {
	from := 0
	for _, gap := range gaps {
		o.Fixed = append(o.Fixed, text[from:gap.start])
		o.Gaps = append(o.Gaps, text[gap.start:gap.end])
		from = gap.end
	}
	o.Fixed = append(o.Fixed, text[from:])
	return o
}

// outlineOf returns the outline of the first of two draws of a text, in which some gaps are already known. It is empty
// if they differ in more than some words: in their number of lines, by a word that one lacks, or in their order.
func outlineOf(first, second string, gaps []span) Outline {
	a, b := linesOfTokens(first), linesOfTokens(second)
	if len(a) != len(b) {
		return Outline{}
	}
	var found alignment
	for i := range a {
		found.align(a[i], b[i])
	}
	isMoved := func(word string) bool { return isWord(word) && slices.Contains(found.replacing, word) }
	if found.isUneven || slices.ContainsFunc(found.replaced, isMoved) {
		return Outline{}
	}
	for _, gap := range found.gaps {
		gaps = append(gaps, widened(first, gap))
	}
	return withGaps(first, joined(gaps))
}

// linesOfTokens keeps a key or a certificate on one line.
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

// widened adds to a gap the punctuation beside it, with which both draws of a password may happen to begin or end.
// The character that parts it from a fixed word stays, so that @prod cannot become @nonprod.
func widened(text string, gap span) span {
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

// alignment finds where two texts differ. A password can hold punctuation, so two draws need not have as many tokens.
type alignment struct {
	end                 int // how much of the first text has been passed
	gaps                []span
	replaced, replacing []string // the tokens of the first and the second text in those gaps
	isUneven            bool     // one text has something where the other has nothing
}

// align passes the tokens that two lines begin and end with, and divides the rest at each word that both have.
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
