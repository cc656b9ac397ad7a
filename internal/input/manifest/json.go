package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// jsonNumber is the YAML tag given to numbers that were read from JSON. It is needed because 1e3 is a number in JSON
// but a string in YAML 1.1.
const jsonNumber = "!json-number"

// isJSONStream reports whether content is a sequence of valid JSON values. JSON needs its own parser, because the YAML
// parser rejects tabs, surrogate pairs, and several values without "---" between them.
func isJSONStream(content string) bool {
	if start := strings.TrimLeft(content, " \t\r\n"); start == "" || start[0] != '{' && start[0] != '[' {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(content))
	for {
		var skipped json.RawMessage
		if err := decoder.Decode(&skipped); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// jsonTrees parses a valid JSON stream into YAML nodes, so that the same code builds objects from both formats.
func jsonTrees(content string) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		reader := jsonReader{decoder: json.NewDecoder(strings.NewReader(content)), content: content, line: 1}
		reader.decoder.UseNumber()
		for reader.decoder.More() {
			if node, err := reader.node(); !yield(node, err) || err != nil {
				return
			}
		}
	}
}

type jsonReader struct {
	decoder *json.Decoder
	content string
	line    int
	counted int64 // the byte offset up to which newlines have been counted
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.decoder.Token()
	if err != nil {
		return nil, err
	}
	offset := r.decoder.InputOffset()
	r.line += strings.Count(r.content[r.counted:offset], "\n")
	r.counted = offset
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch t := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if t == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.decoder.More() {
			child, err := r.node()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.decoder.Token()
	case string:
		node.Value = t
		node.Style = yaml.DoubleQuotedStyle
	case json.Number:
		node.Value = string(t)
		node.Style = yaml.TaggedStyle
		node.Tag = jsonNumber
	case bool:
		node.Value = fmt.Sprint(t)
	}
	return node, err
}
