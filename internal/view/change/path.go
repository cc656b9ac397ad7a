package change

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// fieldPath is the path of a field as a diff shows it. Each element includes its punctuation, as in ".spec",
// ".containers" and "[web]".
type fieldPath []string

func (p fieldPath) String() string { return strings.TrimPrefix(strings.Join(p, ""), ".") }

// title returns the path for the header of a hunk, or "(top level)" if the path is empty.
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

// keyStep formats a mapping key as a path element, such as ".labels" or "[app.kubernetes.io/name]".
func keyStep(key string) string {
	shown := quoteIfUnsafe(key)
	return object.FormatKey(shown, shown != key || strings.Contains(key, " "))
}

// bracketed formats the name of a list item as a path element, such as "[web]".
func bracketed(name string) string { return object.FormatKey(quoteIfUnsafe(name), true) }

// quoteIfUnsafe quotes a name that is empty, or that contains a bracket, a quote or a control character.
func quoteIfUnsafe(name string) string {
	if name == "" || strings.ContainsAny(name, `[]"`) || EscapeControlCharacters(name) != name {
		return strconv.QuoteToGraphic(name)
	}
	return name
}

// itemKeys are the fields whose value can serve as a list item's name in a path, in order of preference.
var itemKeys = []string{
	"name", "mountPath", "devicePath", "containerPort", "port", "host", "key", "path", "ip", "topologyKey", "alert", "record", "type",
}

// item is a list item in an object's YAML, with the name by which a path refers to it.
type item struct {
	*node
	index         int
	nameKey, name string // the naming field and its value; "" if the item is known only by its index
}

// nameItems chooses a name for each item of a list, before and after a change. It uses the first of itemKeys whose
// value is unique in the list, so two mounts of one volume are named by their mountPath. A masked value is never used
// as a name.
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

// possibleNames returns the key and the value of each field in itemKeys that a list item has.
func possibleNames(n *node) (names [][2]string) {
	for _, key := range itemKeys {
		field := n.child(key)
		if field.isOneLineScalar() && field.value.Value != "" && !strings.Contains(field.value.Value, redact.MaskText) {
			names = append(names, [2]string{key, field.value.Value})
		}
	}
	return names
}

// itemStep formats the path element for a list item, which may be missing before or after. A renamed item shows both
// names, as in [web → api].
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
