package change

import (
	"fmt"
	"slices"
	"strings"
)

// contextLines is how many unchanged lines show on each side of a changed one.
const contextLines = 3

// Hunk is lines of a diff with no gap between them.
type Hunk struct {
	Path  string // of the field that its edits are in; "" in a creation or a deletion
	Lines Lines
}

// String writes the hunk with its header, as in "@@ -11,5 +11,5 @@ spec.replicas".
func (h Hunk) String() string {
	first, past := h.Lines[0], h.Lines[len(h.Lines)-1].following()
	header := fmt.Sprintf("@@ -%s +%s @@", span(first.Old, past.Old), span(first.New, past.New))
	if h.Path != "" {
		header += " " + h.Path
	}
	return header + "\n" + h.Lines.String()
}

// hunkRange is the indexes of a hunk's lines in a diff, and the common parent of its edits.
type hunkRange struct {
	start, end int
	path       fieldPath
}

// hunkRanges gives edits their context, and joins those whose contexts meet. With onePathEach it joins only edits that have
// the same path, and the context between two other edits goes to the later one first.
func (d *fieldDiff) hunkRanges(edits []Edit, onePathEach bool) (ranges []hunkRange) {
	for i, edit := range edits {
		next := hunkRange{edit.start, edit.end, edit.path}
		for next.start > max(0, edit.first-contextLines) && d.lines[next.start-1].Sign == ' ' {
			next.start--
		}
		for next.end < min(len(d.lines), edit.last+1+contextLines) && d.lines[next.end].Sign == ' ' {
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

// unified returns the hunks of a plain unified diff, and the path of each.
func (d *fieldDiff) unified(edits []Edit) (diff string, paths []string) {
	var out strings.Builder
	for _, r := range d.hunkRanges(edits, false) {
		out.WriteString(Hunk{Lines: d.slice(r.start, r.end)}.String())
		paths = append(paths, r.path.String())
	}
	return out.String(), paths
}

// Hunks returns some of the entry's Edits in their context. Edits with different paths are in different hunks.
func (e Entry) Hunks(edits []Edit) (hunks []Hunk) {
	if len(edits) == 0 {
		return nil
	}
	for _, r := range e.fields.hunkRanges(edits, true) {
		hunks = append(hunks, Hunk{Path: r.path.title(), Lines: e.fields.slice(r.start, r.end)})
	}
	return hunks
}
