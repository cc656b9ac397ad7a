package change

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// node is a field or a list item in the YAML of an object.
type node struct {
	key      string     // of a field
	value    *yaml.Node // nil if the YAML cannot be parsed
	lines    []string   // all of its lines, with those of its key and its children
	children []*node
}

// unicodeBreaks spells out the characters at which the YAML parser, unlike a diff, starts a new line.
var unicodeBreaks = strings.NewReplacer("\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`)

// outline finds the lines of each field in a text that [YAML] wrote. A file in a ConfigMap is one scalar, whatever its
// lines look like. A text that cannot be parsed is one node with no children.
func outline(text string) *node {
	root := &node{lines: splitLines(text)}
	var document yaml.Node
	if yaml.Unmarshal([]byte(unicodeBreaks.Replace(text)), &document) == nil && len(document.Content) > 0 {
		root.value = document.Content[0]
		root.findChildren(1)
	}
	return root
}

// findChildren takes the number of the node's first line. Each child ends where the next one starts.
func (n *node) findChildren(firstLine int) {
	stride := 1
	if n.value.Kind == yaml.MappingNode {
		stride = 2 // Keys and values take turns.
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

// isFile reports whether the node is a scalar of several lines.
func (n *node) isFile() bool { return len(n.children) == 0 && len(n.lines) > 1 }

// isOneLineScalar is also true of {} and [].
func (n *node) isOneLineScalar() bool { return len(n.children) == 0 && len(n.lines) == 1 }

// head returns the lines before the node's first child, such as "labels:".
func (n *node) head() []string {
	count := len(n.lines)
	for _, child := range n.children {
		count -= len(child.lines)
	}
	return n.lines[:count]
}

// child returns the field with a key, or an empty node.
func (n *node) child(key string) *node {
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return &node{}
}
