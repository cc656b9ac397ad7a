package change

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// node is a mapping key or a list item in an object's YAML, with the lines that it occupies.
type node struct {
	key      string     // the mapping key; "" for a list item
	value    *yaml.Node // nil if the YAML cannot be parsed
	lines    []string   // all the node's lines, including its key and its children
	children []*node
}

// unicodeBreaks escapes the Unicode characters that the YAML parser counts as line breaks but a diff does not.
var unicodeBreaks = strings.NewReplacer("\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`)

// parseNodes parses the output of [YAML] to find which lines belong to each field. A file in a ConfigMap is one scalar,
// even if its lines look like YAML. Text that cannot be parsed becomes one node without children.
func parseNodes(text string) *node {
	root := &node{lines: splitLines(text)}
	var document yaml.Node
	if yaml.Unmarshal([]byte(unicodeBreaks.Replace(text)), &document) == nil && len(document.Content) > 0 {
		root.value = document.Content[0]
		root.findChildren(1)
	}
	return root
}

// findChildren divides a node's lines among its children. firstLine is the line number at which the node starts, and
// each child ends where the next one starts.
func (n *node) findChildren(firstLine int) {
	stride := 1
	if n.value.Kind == yaml.MappingNode {
		stride = 2 // A yaml.Node lists a mapping's keys and values alternately.
	}
	content := n.value.Content
	for i := 0; i < len(content); i += stride {
		end := len(n.lines)
		if i+stride < len(content) {
			end = content[i+stride].Line - firstLine
		}
		child := &node{value: content[i+stride-1], lines: n.lines[content[i].Line-firstLine : end]}
		if n.value.Kind == yaml.MappingNode {
			child.key = content[i].Value
		}
		child.findChildren(content[i].Line)
		n.children = append(n.children, child)
	}
}

func (n *node) isList() bool { return len(n.children) > 0 && n.value.Kind == yaml.SequenceNode }

func (n *node) isMapping() bool { return len(n.children) > 0 && n.value.Kind == yaml.MappingNode }

// isFile reports whether the node is a multi-line string, such as a file in a ConfigMap.
func (n *node) isFile() bool { return len(n.children) == 0 && len(n.lines) > 1 }

// isOneLineScalar reports whether the node is a one-line value with no children, which includes {} and [].
func (n *node) isOneLineScalar() bool { return len(n.children) == 0 && len(n.lines) == 1 }

// head returns the lines before the node's first child, such as "labels:".
func (n *node) head() []string {
	count := len(n.lines)
	for _, child := range n.children {
		count -= len(child.lines)
	}
	return n.lines[:count]
}

// child returns the child node with the given mapping key, or an empty node if there is none.
func (n *node) child(key string) *node {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return &node{}
}
