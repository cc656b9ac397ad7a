package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// AddText loads every manifest in a YAML or JSON text.
func (s *Set) AddText(name, content string) error {
	if len(content) > text.MaxSize {
		return fmt.Errorf("%s: %w", name, text.ErrTooLarge)
	}
	content = strings.TrimPrefix(content, "\ufeff")
	builder := builder{name: name}
	index := 0
	for root, err := range syntaxTrees(content) {
		if err != nil {
			return ExplainParseError(name, content, err)
		}
		value, err := builder.value(root, 0)
		if err != nil {
			return ExplainParseError(name, content, err)
		}
		lines := func(path object.Path) int { return nodeAt(root, path).Line }
		if err := s.add(value, SourceLocation{Name: name, find: lineFinder(content, index)}, lines); err != nil {
			return err
		}
		index++
	}
	s.Warnings = append(s.Warnings, builder.warnings...)
	s.MissingSeparator = cmp.Or(s.MissingSeparator, builder.missingSeparator)
	return nil
}

// syntaxTrees parses a YAML or JSON stream, and yields the root node of each document.
func syntaxTrees(content string) iter.Seq2[*yaml.Node, error] {
	if isJSONStream(content) {
		return jsonTrees(content)
	}
	return func(yield func(*yaml.Node, error) bool) {
		decoder := yaml.NewDecoder(strings.NewReader(hideSurrogates(restartAfterEndMarkers(content))))
		for {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(nil, err)
				return
			}
			joinSurrogates(&document)
			if len(document.Content) > 0 && !yield(document.Content[0], nil) {
				return
			}
		}
	}
}

func lineFinder(content string, index int) func(object.Path) int {
	return func(path object.Path) int {
		skip := index
		for root := range syntaxTrees(content) {
			if skip == 0 {
				return nodeAt(root, path).Line
			}
			skip--
		}
		return 0
	}
}

// nodeAt returns the YAML node at a path, or the deepest node on that path that exists.
func nodeAt(node *yaml.Node, path object.Path) *yaml.Node {
	for _, step := range path {
		var next *yaml.Node
		if node.Kind == yaml.MappingNode {
			for i := 0; i < len(node.Content); i += 2 {
				if node.Content[i].Value == step {
					next = node.Content[i+1]
				}
			}
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			next = node.Content[i]
		}
		if next == nil {
			break
		}
		node = next
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
	}
	return node
}
