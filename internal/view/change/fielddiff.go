package change

import (
	"cmp"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// field is a mapping key or a list item of an object, with the lines of the diff that belong to it.
type field struct {
	path       fieldPath
	start, end int // the field's range of lines in the diff
	// ambiguous is the outermost enclosing field (possibly this one) inside which a path is not enough to say what a
	// line means, or nil. Such fields are multi-line strings and list items without a name. For example, the "values"
	// of a selector mean the opposite if its operator is NotIn.
	ambiguous *field
}

func (f *field) child(step string, isAmbiguous bool) *field {
	child := &field{path: f.path.child(step), ambiguous: f.ambiguous}
	if isAmbiguous && child.ambiguous == nil {
		child.ambiguous = child
	}
	return child
}

// fieldLine is a line of a diff together with the field that it belongs to.
type fieldLine struct {
	Line
	field *field
	// parent is the innermost field whose name is not part of the changed lines: "labels" for a new label, or the
	// file's key for a line inside a file.
	parent *field
}

// fieldDiff is a line diff of an object's YAML before and after a change. It is built field by field and item by item,
// so a line counts as unchanged only if it belongs to the same field on both sides.
type fieldDiff struct {
	ref   object.Ref
	lines []fieldLine
}

func compareFields(ref object.Ref, before, after object.Object) *fieldDiff {
	d := &fieldDiff{ref: ref}
	root := &field{}
	d.compare(parseNodes(YAML(before)), parseNodes(YAML(after)), root, root)
	for start := 0; start < len(d.lines); {
		end := d.endOfRun(start)
		// Removed lines come before added lines, as in any diff. Sorting in descending order does that, since '-' > '+'
		// in ASCII.
		slices.SortStableFunc(d.lines[start:end], func(a, b fieldLine) int { return int(b.Sign) - int(a.Sign) })
		start = end
	}
	var next Line
	for i := range d.lines {
		d.lines[i].Old, d.lines[i].New = next.Old, next.New
		next = d.lines[i].nextPosition()
	}
	return d
}

// endOfRun returns the index after the run of lines that begins at start. A run's lines have the same parent field, and
// are either all changed or all unchanged.
func (d *fieldDiff) endOfRun(start int) int {
	first, end := d.lines[start], start+1
	for end < len(d.lines) && d.lines[end].parent == first.parent && (d.lines[end].Sign == ' ') == (first.Sign == ' ') {
		end++
	}
	return end
}

// compare appends the diff lines of one field. before is nil for an added field, and after is nil for a removed field.
func (d *fieldDiff) compare(before, after *node, f, parent *field) {
	add := func(lines Lines, parent *field) {
		for _, line := range lines {
			d.lines = append(d.lines, fieldLine{line, f, parent})
		}
	}
	f.start = len(d.lines)
	switch {
	case before == nil:
		add(linesWithSign('+', after.lines), parent)
	case after == nil:
		add(linesWithSign('-', before.lines), parent)
	case slices.Equal(before.lines, after.lines):
		add(linesWithSign(' ', after.lines), parent)
	case before.isMapping() && after.isMapping():
		add(compareLines(before.head(), after.head()), parent)
		d.compareMappings(before, after, f)
	case before.isList() && after.isList():
		add(compareLines(before.head(), after.head()), parent)
		d.compareLists(before, after, f)
	case before.isFile() && after.isFile():
		if f.ambiguous == nil {
			f.ambiguous = f
		}
		add(compareLines(before.lines, after.lines), f)
	default:
		add(append(linesWithSign('-', before.lines), linesWithSign('+', after.lines)...), parent)
	}
	f.end = len(d.lines)
}

func (d *fieldDiff) compareMappings(before, after *node, f *field) {
	keys := func(mapping *node) (keys []string) {
		for _, child := range mapping.children {
			keys = append(keys, child.key)
		}
		return keys
	}
	for _, p := range align(keys(before), keys(after), unpaired) {
		old, current := itemOrZero(before.children, p.old), itemOrZero(after.children, p.current)
		d.compare(old, current, f.child(keyStep(cmp.Or(current, old).key), false), f)
	}
}

func (d *fieldDiff) compareLists(before, after *node, f *field) {
	similarity := itemSimilarity
	if isRole(d.ref) && f.path.String() == "rules" {
		similarity = ruleSimilarity
	}
	oldItems, currentItems := nameItems(before, after)
	for _, p := range pairItems(oldItems, currentItems, similarity) {
		old, current := itemOrZero(oldItems, p.old), itemOrZero(currentItems, p.current)
		// A scalar item, such as an argument or a verb, gets the path of its list.
		child := &field{path: f.path, ambiguous: f.ambiguous}
		if either := cmp.Or(current, old); !either.isOneLineScalar() {
			child = f.child(itemStep(old, current), either.nameKey != "name")
		}
		d.compare(old.node, current.node, child, f)
	}
}

// itemOrZero returns items[index], or the zero value if index is negative.
func itemOrZero[T any](items []T, index int) (found T) {
	if index >= 0 {
		found = items[index]
	}
	return found
}

func linesWithSign(sign byte, texts []string) Lines {
	lines := make(Lines, len(texts))
	for i, text := range texts {
		lines[i] = Line{Sign: sign, Text: text}
	}
	return lines
}
