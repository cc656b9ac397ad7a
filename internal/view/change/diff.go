package change

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// LongestCommonSubsequence finds a longest common subsequence of two lists of strings, and returns which items of each
// list belong to it.
func LongestCommonSubsequence(a, b []string) (inA, inB []bool) {
	// Items that occur on only one side cannot be common. Leaving them out makes the search trivial for most diffs.
	symbols := map[string]rune{}
	sides := map[string]int{}
	for side, items := range [][]string{a, b} {
		for _, item := range items {
			sides[item] |= 1 << side
		}
	}
	shared := func(items []string) (runes []rune, places []int) {
		for i, item := range items {
			if sides[item] != 3 {
				continue
			}
			if symbols[item] == 0 {
				// The library compares runes, so each string gets one. They start above the UTF-16 surrogates, which
				// are not valid runes.
				symbols[item] = 0xE000 + rune(len(symbols))
			}
			runes = append(runes, symbols[item])
			places = append(places, i)
		}
		return runes, places
	}
	runesA, placesA := shared(a)
	runesB, placesB := shared(b)
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 5 * time.Second
	inA = make([]bool, len(a))
	inB = make([]bool, len(b))
	for _, step := range differ.DiffMainRunes(runesA, runesB, false) {
		for range utf8.RuneCountInString(step.Text) {
			if step.Type != diffmatchpatch.DiffInsert {
				inA[placesA[0]] = step.Type == diffmatchpatch.DiffEqual
				placesA = placesA[1:]
			}
			if step.Type != diffmatchpatch.DiffDelete {
				inB[placesB[0]] = step.Type == diffmatchpatch.DiffEqual
				placesB = placesB[1:]
			}
		}
	}
	return inA, inB
}

// Line is one line of a diff.
type Line struct {
	Sign     byte // ' ', '-' or '+'
	Text     string
	Old, New int // how many lines of the old and the new text come before this line
}

// Lines is a sequence of diff lines: a whole diff, or only the lines of its hunks.
type Lines []Line

func splitLines(text string) []string { return strings.Split(text, "\n")[:strings.Count(text, "\n")] }

func compareLines(a, b []string) (lines Lines) {
	inA, inB := LongestCommonSubsequence(a, b)
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && !inA[i]:
			lines = append(lines, Line{'-', a[i], i, j})
			i = i + 1
		case j < len(b) && !inB[j]:
			lines = append(lines, Line{'+', b[j], i, j})
			j = j + 1
		default:
			lines = append(lines, Line{' ', a[i], i, j})
			i = i + 1
			j = j + 1
		}
	}
	return lines
}

// ParseHunks parses the hunks of a unified diff, such as [Entry.Diff].
func ParseHunks(diff string) (lines Lines) {
	var next Line
	before := func(span string) int {
		start, count, _ := strings.Cut(span[1:], ",")
		n, _ := strconv.Atoi(start)
		if count == "0" {
			return n
		}
		return n - 1
	}
	for text := range strings.Lines(diff) {
		if spans := strings.Fields(text); text[0] == '@' && len(spans) > 2 {
			next.Old = before(spans[1])
			next.New = before(spans[2])
			continue
		}
		next.Sign = text[0]
		next.Text = strings.TrimSuffix(text[1:], "\n")
		lines = append(lines, next)
		next = next.nextPosition()
	}
	return lines
}

// nextPosition returns an empty Line with the line numbers that come after l.
func (l Line) nextPosition() Line {
	next := Line{Old: l.Old, New: l.New}
	if l.Sign != '+' {
		next.Old++
	}
	if l.Sign != '-' {
		next.New++
	}
	return next
}

func (l Line) follows(other Line) bool { return other.nextPosition() == Line{Old: l.Old, New: l.New} }

// SplitByChanged splits a diff into runs of changed lines and runs of unchanged lines. A gap in the line numbers also
// ends a run.
func (lines Lines) SplitByChanged() (runs []Lines) {
	start := 0
	for i := range lines {
		if i+1 == len(lines) || (lines[i+1].Sign == ' ') != (lines[i].Sign == ' ') || !lines[i+1].follows(lines[i]) {
			runs = append(runs, lines[start:i+1])
			start = i + 1
		}
	}
	return runs
}

// IsEdit reports whether a run from [Lines.SplitByChanged] consists of changed lines, as opposed to unchanged context.
func (lines Lines) IsEdit() bool { return lines[0].Sign != ' ' }

func formatLineRange(before, past int) string {
	switch past - before {
	case 0:
		return fmt.Sprintf("%d,0", before)
	case 1:
		return strconv.Itoa(past)
	}
	return fmt.Sprintf("%d,%d", before+1, past-before)
}

func (lines Lines) String() string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(string(line.Sign) + line.Text + "\n")
	}
	return out.String()
}
