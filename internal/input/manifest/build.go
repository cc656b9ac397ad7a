package manifest

import (
	"cmp"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// These limits protect against malicious YAML. They are well above real use: large CRDs nest about 50 levels.
const (
	MaxDepth          = 500
	MaxAliasExpansion = 64 << 20 // bytes; each value costs its length plus aliasNodeCost
	aliasNodeCost     = 64
)

var (
	errTooDeep    = fmt.Errorf("it nests deeper than the limit of %d levels; look for an alias that contains itself", MaxDepth)
	errTooAliased = fmt.Errorf("its aliases expand past the limit of %d MiB; use fewer nested aliases", MaxAliasExpansion>>20)
	errComplexKey = errors.New("a key must be a single value, not a mapping or a list")
)

// builder converts parsed YAML nodes to JSON values.
type builder struct {
	name             string
	anyTag           bool // treat a value with an unknown tag as a string, as Helm does
	warnings         []string
	missingSeparator error // the first place where a missing "---" merges two manifests
	inAlias          int   // how many YAML aliases are being expanded around the current node
	expanded         int
}

func (b *builder) value(node *yaml.Node, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, &lineError{node.Line, errTooDeep}
	}
	if b.inAlias > 0 {
		if b.expanded += aliasNodeCost + len(node.Value); b.expanded > MaxAliasExpansion {
			return nil, &lineError{node.Line, errTooAliased}
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		b.inAlias++
		defer func() { b.inAlias-- }()
		return b.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return b.mapping(node, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if list[i], err = b.value(child, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		value, err := parseScalar(node)
		if b.anyTag && errors.Is(err, errUnknownTag) {
			// An unquoted password that starts with ! is parsed as a tag with an empty value.
			if node.Value == "" && b.inAlias == 0 {
				b.warnings = append(b.warnings,
					fmt.Sprintf("%s: this is empty, since %v", SourceLocation{Name: b.name, Line: node.Line}, err))
			}
			return node.Value, nil
		}
		if err != nil {
			return nil, &lineError{node.Line, err}
		}
		return value, nil
	}
}

func (b *builder) mapping(node *yaml.Node, depth int) (any, error) {
	mapping := make(map[string]any, len(node.Content)/2)
	var merged []any
	var repeated []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key, err := b.key(keyNode, depth)
		if err != nil {
			return nil, err
		}
		value, err := b.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if keyNode.Tag == "!!merge" {
			bases, isList := value.([]any)
			if !isList {
				bases = []any{value}
			}
			merged = append(bases, merged...)
			continue
		}
		if _, seen := mapping[key]; seen && b.inAlias == 0 {
			repeated = append(repeated, keyNode)
		}
		mapping[key] = value
	}
	if len(repeated) > 0 {
		b.warnOfRepeats(node, repeated, depth == 0)
	}
	// With YAML's << merge key, a mapping's own keys win over merged keys, and earlier merged mappings win over later
	// ones.
	for _, base := range merged {
		fields, ok := base.(map[string]any)
		if !ok {
			return nil, &lineError{node.Line, errors.New("<< must be given a mapping or a list of mappings")}
		}
		for key, value := range fields {
			if _, own := mapping[key]; !own {
				mapping[key] = value
			}
		}
	}
	return mapping, nil
}

func (b *builder) warnOfRepeats(mapping *yaml.Node, keys []*yaml.Node, isTop bool) {
	if line := secondManifestLine(mapping, isTop); line > 0 {
		err := missingSeparatorError(SourceLocation{Name: b.name, Line: line}, isTop)
		b.missingSeparator = cmp.Or(b.missingSeparator, err)
		b.warnings = append(b.warnings, err.Error())
		return
	}
	for _, key := range keys {
		location := SourceLocation{Name: b.name, Line: key.Line}
		b.warnings = append(b.warnings, fmt.Sprintf("%s: the key %q appears twice in one mapping; the last one wins", location, key.Value))
	}
}

func (b *builder) key(node *yaml.Node, depth int) (string, error) {
	key, err := b.value(node, depth+1)
	switch k := key.(type) {
	case string:
		return k, err
	case map[string]any, []any:
		return "", &lineError{node.Line, errComplexKey}
	default:
		return string(object.CanonicalJSON(k)), err
	}
}
