package migration

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The functions in this file work on YAML nodes and not on decoded values, because nodes keep their line numbers and
// allow Ansible's tags and repeated keys. Each function treats a nil node, or a node of the wrong kind, as empty.

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node == nil {
		return &yaml.Node{}
	}
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

func text(node *yaml.Node) string {
	if isNull(node) {
		return ""
	}
	return resolveAlias(node).Value
}

func isNull(node *yaml.Node) bool { return node != nil && resolveAlias(node).ShortTag() == "!!null" }

func isFalse(node *yaml.Node) bool {
	return slices.Contains([]string{"false", "no", "off", "n", "f", "0"}, strings.ToLower(text(node)))
}

// mayBeTrue reports whether a value is set and is not false. A template counts, since its value is unknown.
func mayBeTrue(node *yaml.Node) bool { return text(node) != "" && !isFalse(node) }

func items(node *yaml.Node) (list []*yaml.Node) {
	if node = resolveAlias(node); node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			list = append(list, resolveAlias(item))
		}
	}
	return list
}

func fields(node *yaml.Node) map[string]*yaml.Node { return mergedFields(node, map[*yaml.Node]bool{}) }

func mergedFields(node *yaml.Node, seen map[*yaml.Node]bool) map[string]*yaml.Node {
	merged, own := map[string]*yaml.Node{}, map[string]*yaml.Node{}
	if node = resolveAlias(node); node.Kind != yaml.MappingNode || seen[node] {
		return merged
	}
	seen[node] = true
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value != "<<" {
			own[pair[0].Value] = resolveAlias(pair[1])
			continue
		}
		for _, base := range slices.Backward(append(items(pair[1]), pair[1])) {
			maps.Copy(merged, mergedFields(base, seen))
		}
	}
	maps.Copy(merged, own)
	return merged
}

// nodeAt returns the node at a path of keys in nested mappings, or nil.
func nodeAt(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		node = fields(node)[key]
	}
	return node
}

// anyNode reports whether a node, or any node nested in it, passes a test.
func anyNode(node *yaml.Node, test func(*yaml.Node) bool) bool {
	return node != nil && (test(node) || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return anyNode(child, test) }))
}
