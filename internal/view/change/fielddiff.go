package change

import (
	"cmp"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// field is a field or a list item, in a diff.
type field struct {
	path       fieldPath
	start, end int // the indexes of its lines in the diff
	// ambiguous is the outermost field, this one or a parent, in which a path does not say what a line means, or nil.
	// Those are files, and list items that have no name: "values" of a selector means the opposite under NotIn.
	ambiguous *field
}

func (f *field) child(step string, isAmbiguous bool) *field {
	child := &field{path: f.path.child(step), ambiguous: f.ambiguous}
	if isAmbiguous && child.ambiguous == nil {
		child.ambiguous = child
	}
	return child
}

// fieldLine is a line of a diff that knows its field.
type fieldLine struct {
	Line
	field *field
	// parent is the innermost field that the edit does not spell out: "labels" for a new label, and the file for a line in one.
	parent *field
}

// fieldDiff is the diff of two states of an object. It compares field with field and list item with list item, so a line
// is context only if it is in the same field on both sides.
type fieldDiff struct {
	ref   object.Ref
	lines []fieldLine
}

func compareFields(ref object.Ref, before, after object.Object) *fieldDiff {
	d := &fieldDiff{ref: ref}
	root := &field{}
	d.compare(outline(YAML(before)), outline(YAML(after)), root, root)
	for start := 0; start < len(d.lines); {
		end := d.endOfRun(start)
		// Removed lines come first, as in any diff: '-' follows '+' in ASCII.
		slices.SortStableFunc(d.lines[start:end], func(a, b fieldLine) int { return int(b.Sign) - int(a.Sign) })
		start = end
	}
	var next Line
	for i := range d.lines {
		d.lines[i].Old, d.lines[i].New = next.Old, next.New
		next = d.lines[i].following()
	}
	return d
}

// endOfRun returns the end of the lines from start on that have one parent, and are all changed or all context.
func (d *fieldDiff) endOfRun(start int) int {
	first, end := d.lines[start], start+1
	for end < len(d.lines) && d.lines[end].parent == first.parent && (d.lines[end].Sign == ' ') == (first.Sign == ' ') {
		end++
	}
	return end
}

// compare adds the lines of one field. Either node may be nil.
func (d *fieldDiff) compare(before, after *node, f, parent *field) {
	add := func(lines Lines, parent *field) {
		for _, line := range lines {
			d.lines = append(d.lines, fieldLine{line, f, parent})
		}
	}
	f.start = len(d.lines)
	switch {
	case before == nil:
		add(signed('+', after.lines), parent)
	case after == nil:
		add(signed('-', before.lines), parent)
	case slices.Equal(before.lines, after.lines):
		add(signed(' ', after.lines), parent)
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
		add(append(signed('-', before.lines), signed('+', after.lines)...), parent)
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
		old, current := at(before.children, p.old), at(after.children, p.current)
		d.compare(old, current, f.child(keyStep(cmp.Or(current, old).key), false), f)
	}
}

func (d *fieldDiff) compareLists(before, after *node, f *field) {
	likeness := itemLikeness
	if isRole(d.ref) && f.path.String() == "rules" {
		likeness = ruleLikeness
	}
	oldItems, currentItems := nameItems(before, after)
	for _, p := range pairItems(oldItems, currentItems, likeness) {
		old, current := at(oldItems, p.old), at(currentItems, p.current)
		child := &field{path: f.path, ambiguous: f.ambiguous} // An argument or a verb has the path of its list.
		if either := cmp.Or(current, old); !either.isOneLineScalar() {
			child = f.child(itemStep(old, current), either.nameKey != "name")
		}
		d.compare(old.node, current.node, child, f)
	}
}

// at returns the zero value for the index -1.
func at[T any](items []T, index int) (found T) {
	if index >= 0 {
		found = items[index]
	}
	return found
}

func signed(sign byte, texts []string) Lines {
	lines := make(Lines, len(texts))
	for i, text := range texts {
		lines[i] = Line{Sign: sign, Text: text}
	}
	return lines
}
