package object

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Path is the location of a field in an object. Each element is a mapping key or a list index, as in {"spec",
// "containers", "0"}.
type Path []string

// ParsePath parses a field path as users write it in the hidden_fields option, such as spec.containers[0].env or
// metadata.annotations[example.com/owner].
func ParsePath(text string) (Path, error) {
	path, err := parsePath(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a field path: %w; write it like spec.containers[0].env or metadata.annotations[example.com/key]",
			text, err)
	}
	return path, nil
}

func parsePath(rest string) (Path, error) {
	var path Path
	for {
		var step string
		if bracketed, ok := strings.CutPrefix(rest, "["); ok {
			if step, rest, ok = strings.Cut(bracketed, "]"); !ok {
				return nil, errors.New("a [ is never closed")
			}
		} else {
			end := strings.IndexAny(rest, ".[]")
			if end < 0 {
				end = len(rest)
			}
			step = rest[:end]
			rest = rest[end:]
		}
		if step == "" {
			return nil, errors.New("a name is empty")
		}
		path = append(path, step)
		switch {
		case rest == "":
			return path, nil
		case rest[0] == '.':
			rest = rest[1:]
		case rest[0] != '[':
			return nil, fmt.Errorf("a dot or [ is missing before %q", rest)
		}
	}
}

// String formats the path in the syntax that [ParsePath] accepts.
func (p Path) String() string {
	out := make([]byte, 0, 128) // This fits on the stack, and a plan formats the path of every field.
	for _, step := range p {
		isIndex := strings.Trim(step, "0123456789") == ""
		out = appendKey(out, step, isIndex)
	}
	return strings.TrimPrefix(string(out), ".")
}

// FormatKey formats a mapping key as one element of a field path: as ".replicas", or as "[example.com/owner]" if the key
// could be misread as several elements or needsBrackets is set. A whole path omits the dot of its first element.
func FormatKey(key string, needsBrackets bool) string {
	return string(appendKey(nil, key, needsBrackets))
}

func appendKey(out []byte, key string, needsBrackets bool) []byte {
	if needsBrackets || key == "" || strings.ContainsAny(key, ".[") {
		return append(append(append(out, '['), key...), ']')
	}
	return append(append(out, '.'), key...)
}

// Child returns a new path with one more key at its end.
func (p Path) Child(step string) Path { return append(slices.Clip(p), step) }

// Index returns a new path to item i of the list at p.
func (p Path) Index(i int) Path { return p.Child(strconv.Itoa(i)) }

func indexIn(list []any, step string) (int, bool) {
	i, err := strconv.Atoi(step)
	return i, err == nil && i >= 0 && i < len(list)
}

func (p Path) lookup(value any) (any, bool) {
	for _, step := range p {
		switch v := value.(type) {
		case map[string]any:
			child, found := v[step]
			if !found {
				return nil, false
			}
			value = child
		case []any:
			i, found := indexIn(v, step)
			if !found {
				return nil, false
			}
			value = v[i]
		default:
			return nil, false
		}
	}
	return value, true
}

// remove deletes the field at the path from value. It returns the updated value, and whether that value is now empty.
// If prune is set, it also deletes the parents that become empty.
func (p Path) remove(value any, prune bool) (left any, emptied bool) {
	child, found := p[:1].lookup(value)
	if !found {
		return value, false
	}
	drop := true
	if len(p) > 1 {
		child, emptied = p[1:].remove(child, prune)
		drop = emptied && prune
	}
	if list, ok := value.([]any); ok {
		i, _ := indexIn(list, p[0])
		list[i] = child
		if drop {
			list = slices.Delete(list, i, i+1)
		}
		return list, len(list) == 0
	}
	mapping, _ := value.(map[string]any)
	mapping[p[0]] = child
	if drop {
		delete(mapping, p[0])
	}
	return mapping, len(mapping) == 0
}
