package change

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// fieldPath leads to a field. Its steps are written as they are shown, such as ".spec", ".containers" and "[web]".
type fieldPath []string

func (p fieldPath) String() string { return strings.TrimPrefix(strings.Join(p, ""), ".") }

// title is the path as the heading of a hunk.
func (p fieldPath) title() string { return cmp.Or(p.String(), "(top level)") }

func (p fieldPath) child(step string) fieldPath { return append(slices.Clip(p), step) }

// commonParent returns the longest path with which both paths start.
func (p fieldPath) commonParent(other fieldPath) fieldPath {
	n := 0
	for n < len(p) && n < len(other) && p[n] == other[n] {
		n++
	}
	return p[:n]
}

// keyStep puts a key in brackets if it could be read as several steps, as in labels[app.kubernetes.io/name].
func keyStep(key string) string {
	if key == "" || strings.ContainsAny(key, `.[]" `) || Printable(key) != key {
		return bracketed(key)
	}
	return "." + key
}

// bracketed quotes a name that could end the brackets or the line.
func bracketed(name string) string {
	if name == "" || strings.ContainsAny(name, `[]"`) || Printable(name) != name {
		name = strconv.QuoteToGraphic(name)
	}
	return "[" + name + "]"
}

// itemKeys are the fields that can name a list item, the best one first.
var itemKeys = []string{
	"name", "mountPath", "devicePath", "containerPort", "port", "host", "key", "path", "ip", "topologyKey", "alert", "record", "type",
}

// item is a node in a list.
type item struct {
	*node
	index         int
	nameKey, name string // "" if only its index names it
}

// nameItems names each item of two states of a list by the first of itemKeys whose value no other item of its list has.
// So two mounts of one volume are named by their mountPath. A masked value names nothing.
func nameItems(before, after *node) (old, current []item) {
	lists := [2][]item{}
	isShared := map[[2]string]bool{}
	for side, list := range []*node{before, after} {
		seen := map[[2]string]bool{}
		for i, child := range list.children {
			lists[side] = append(lists[side], item{node: child, index: i})
			for _, name := range possibleNames(child) {
				isShared[name] = isShared[name] || seen[name]
				seen[name] = true
			}
		}
	}
	for _, items := range lists {
		for i := range items {
			names := slices.DeleteFunc(possibleNames(items[i].node), func(name [2]string) bool { return isShared[name] })
			if len(names) > 0 {
				items[i].nameKey, items[i].name = names[0][0], names[0][1]
			}
		}
	}
	return lists[0], lists[1]
}

// possibleNames returns those of itemKeys that a list item has, each with its value.
func possibleNames(n *node) (names [][2]string) {
	for _, key := range itemKeys {
		field := n.child(key)
		if field.isOneLineScalar() && field.value.Value != "" && !strings.Contains(field.value.Value, redact.Masked) {
			names = append(names, [2]string{key, field.value.Value})
		}
	}
	return names
}

// itemStep names a list item, which may be missing from one state. A renamed item has both names, as in [web → api].
func itemStep(before, after item) string {
	switch {
	case after.node == nil:
		after = before
	case before.nameKey == after.nameKey && before.name != after.name:
		return bracketed(before.name + " → " + after.name)
	}
	if after.name == "" {
		return "[" + strconv.Itoa(after.index) + "]"
	}
	return bracketed(after.name)
}
