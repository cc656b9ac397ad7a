package change

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// Edit is a group of changed lines in a diff that belong together: one field, adjacent fields with the same parent, or
// one RBAC rule.
type Edit struct {
	// Excerpt is the changed lines plus the context needed to understand them. Edits with the same EqualityKey have the
	// same Excerpt.
	Excerpt Hunk
	// EqualityKey is a key that is equal for two objects' edits only if they make the same change, so that a report can
	// show a repeated edit once. It is "" if equality cannot be known, as for a masked value.
	EqualityKey string

	path        fieldPath
	start, end  int // the edit's range of lines in the diff; for an RBAC rule, the whole rule
	first, last int // the indexes of the first and the last changed line
}

// edits groups the changed lines of the diff into Edits, in order.
func (d *fieldDiff) edits() (edits []Edit) {
	digests := map[*field][sha256.Size]byte{}
	for start := 0; start < len(d.lines); {
		end := d.endOfRun(start)
		if d.lines[start].Sign != ' ' {
			earlierEnd := 0
			if len(edits) > 0 {
				earlierEnd = edits[len(edits)-1].end
			}
			edit := d.editOf(d.extendToRBACGrant(start, end, earlierEnd))
			d.setExcerptAndKey(&edit, earlierEnd, digests)
			edits = append(edits, edit)
			end = edit.end
		}
		start = end
	}
	return edits
}

// extendToRBACGrant extends a range of lines to cover the whole RBAC rule or binding that contains it. The start never
// moves before earliest.
func (d *fieldDiff) extendToRBACGrant(start, end, earliest int) (int, int) {
	grant := func(i int) string { return grantOf(d.ref, d.lines[i].field.path) }
	for start > earliest && grant(start) != "" && grant(start-1) == grant(start) {
		start--
	}
	for end < len(d.lines) && grant(end) != "" && grant(end) == grant(end-1) {
		end++
	}
	return start, end
}

func (d *fieldDiff) editOf(start, end int) Edit {
	edit := Edit{start: start, end: end, first: -1}
	for i := start; i < end; i++ {
		if line := d.lines[i]; line.Sign != ' ' {
			if edit.first < 0 {
				edit.first, edit.path = i, line.field.path
			}
			edit.last, edit.path = i, edit.path.commonParent(line.field.path)
		}
	}
	return edit
}

// setExcerptAndKey sets an edit's Excerpt and EqualityKey. An edit inside a multi-line string, or inside a list item
// without a name, equals another edit only if that whole string or item is the same. digests caches their hashes,
// because one file can have a thousand edits.
func (d *fieldDiff) setExcerptAndKey(edit *Edit, earliest int, digests map[*field][sha256.Size]byte) {
	start, surroundings := edit.start, ""
	if whole := d.lines[edit.first].parent.ambiguous; whole != nil {
		if _, known := digests[whole]; !known {
			digests[whole] = sha256.Sum256([]byte(d.slice(whole.start, whole.end).String()))
		}
		start = min(start, max(edit.first-contextLines, whole.start, earliest))
		surroundings = fmt.Sprintf("%x %d", digests[whole], edit.first-whole.start)
	} else if start > earliest && isValueOfFlag(d.lines[start]) {
		start--
	}
	edit.Excerpt = Hunk{Path: edit.path.title(), Lines: d.slice(start, edit.end)}
	isMasked := func(line Line) bool { return strings.Contains(line.Text, redact.MaskText) }
	if !slices.ContainsFunc(edit.Excerpt.Lines, isMasked) {
		edit.EqualityKey = edit.Excerpt.Path + "\n" + surroundings + "\n" + edit.Excerpt.Lines.String()
	}
}

// isValueOfFlag reports whether a line is a container argument that may be the value of the previous argument, as "80"
// is for "--port".
func isValueOfFlag(line fieldLine) bool {
	list := itemOrZero(line.parent.path, len(line.parent.path)-1)
	return (list == ".args" || list == ".command") && !strings.HasPrefix(line.Text[indentation(line.Text):], "-")
}

func (d *fieldDiff) slice(start, end int) Lines {
	lines := make(Lines, 0, end-start)
	for _, line := range d.lines[start:end] {
		lines = append(lines, line.Line)
	}
	return lines
}

// runPaths returns, for each run of changed lines, the path of the field that contains it.
func (d *fieldDiff) runPaths() (places []string) {
	var place fieldPath
	for i, line := range d.lines {
		if line.Sign == ' ' {
			continue
		}
		if i == 0 || d.lines[i-1].Sign == ' ' {
			place = line.parent.path
			places = append(places, "")
		}
		place = place.commonParent(line.parent.path)
		places[len(places)-1] = place.String()
	}
	return places
}
