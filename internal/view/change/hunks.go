package change

import (
	"fmt"
	"slices"
	"strings"
)

// contextLines is the number of unchanged lines shown before and after each changed line.
const contextLines = 3

// Hunk is a sequence of consecutive lines in a diff.
type Hunk struct {
	Path  string // the field that contains the hunk's edits; "" for a created or deleted object
	Lines Lines
}

// String writes the hunk with its header, as in "@@ -11,5 +11,5 @@ spec.replicas".
func (h Hunk) String() string {
	first, past := h.Lines[0], h.Lines[len(h.Lines)-1].nextPosition()
	header := fmt.Sprintf("@@ -%s +%s @@", formatLineRange(first.Old, past.Old), formatLineRange(first.New, past.New))
	if h.Path != "" {
		header += " " + h.Path
	}
	return header + "\n" + h.Lines.String()
}

// hunkRange is a hunk's range of lines in a diff, with the path of the field that contains all its edits.
type hunkRange struct {
	start, end int
	path       fieldPath
}

// hunkRanges adds context lines to each edit, and merges edits whose context overlaps. If onePathEach is set, it merges
// only edits with the same path, and gives the context between two other edits to the later one.
func hunkRanges(edits []Edit, lineCount int, isUnchanged func(line int) bool, onePathEach bool) (ranges []hunkRange) {
	for i, edit := range edits {
		next := hunkRange{edit.start, edit.end, edit.path}
		for next.start > max(0, edit.first-contextLines) && isUnchanged(next.start-1) {
			next.start--
		}
		for next.end < min(lineCount, edit.last+1+contextLines) && isUnchanged(next.end) {
			next.end++
		}
		if i > 0 && next.start <= ranges[len(ranges)-1].end {
			last := &ranges[len(ranges)-1]
			if !onePathEach || slices.Equal(last.path, next.path) {
				last.end, last.path = next.end, last.path.commonParent(next.path)
				continue
			}
			next.start = max(next.start, edits[i-1].end)
			last.end = next.start
		}
		ranges = append(ranges, next)
	}
	return ranges
}

func (d *fieldDiff) isUnchanged(line int) bool { return d.lines[line].Sign == ' ' }

// unified returns the diff as the hunks of a standard unified diff, and the field path of each hunk.
func (d *fieldDiff) unified(edits []Edit) (diff string, paths []string) {
	var out strings.Builder
	for _, r := range hunkRanges(edits, len(d.lines), d.isUnchanged, false) {
		out.WriteString(Hunk{Lines: d.slice(r.start, r.end)}.String())
		paths = append(paths, r.path.String())
	}
	return out.String(), paths
}

// Hunks returns the given Edits of the entry with their context lines. Edits with different field paths are put in
// different hunks.
func (e Entry) Hunks(edits []Edit) (hunks []Hunk) {
	if len(edits) == 0 {
		return nil
	}
	for _, r := range hunkRanges(edits, len(e.fields.lines), e.fields.isUnchanged, true) {
		hunks = append(hunks, Hunk{Path: r.path.title(), Lines: e.fields.slice(r.start, r.end)})
	}
	return hunks
}

// unifiedDiff compares two texts line by line, and returns the hunks of a unified diff without its two header lines.
func unifiedDiff(before, after string) string {
	lines := compareLines(splitLines(before), splitLines(after))
	var edits []Edit
	start := 0
	for _, run := range lines.SplitByChanged() {
		end := start + len(run)
		if run.IsEdit() {
			edits = append(edits, Edit{start: start, end: end, first: start, last: end - 1})
		}
		start = end
	}
	var out strings.Builder
	for _, r := range hunkRanges(edits, len(lines), func(i int) bool { return lines[i].Sign == ' ' }, false) {
		out.WriteString(Hunk{Lines: lines[r.start:r.end]}.String())
	}
	return out.String()
}
