// Package manifest parses YAML and JSON manifests into objects, and records the file and line of each for error
// messages.
package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Document is one parsed manifest, together with the place that it came from.
type Document struct {
	Object object.Object
	Source SourceLocation
}

// SourceLocation is the file and line that a manifest came from. The zero Source means that the origin is unknown.
type SourceLocation struct {
	Name string // a file path, a URL or the name of a module option
	Line int    // 0 if the manifest was given as data and not as text

	// find returns the line of a field by parsing the text again. The syntax tree is not kept, because it is large and
	// errors are rare.
	find func(object.Path) (line int)
	path object.Path // the object's path in its YAML document, if it is an item of a List
}

// String returns "app.yaml:41", or the name alone without a line.
func (s SourceLocation) String() string {
	if s.Line == 0 {
		return s.Name
	}
	return fmt.Sprintf("%s:%d", s.Name, s.Line)
}

// OfField returns the file and line of a field in the manifest, or of its nearest parent if the field is missing.
func (s SourceLocation) OfField(path object.Path) SourceLocation {
	if s.find != nil {
		s.Line = s.find(slices.Concat(s.path, path))
	}
	return s
}

// DescribeObject names an object and where it came from: "Deployment shop/web (app.yaml:41)".
func (s SourceLocation) DescribeObject(ref object.Ref) string {
	if s.Name == "" {
		return ref.String()
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s)", ref, s))
}

// Set collects the manifests of one task or command, and the warnings from parsing them.
type Set struct {
	Documents []Document
	Warnings  []string
	// MissingSeparator is set if two manifests lack a "---" between them, so that the second has overwritten the first.
	// It is only a warning, unless the caller prunes, which would delete the overwritten object.
	MissingSeparator error
}

// AddFromOptionValue loads manifests from a module option, which may be a mapping, a string of YAML, or a list of those.
func (s *Set) AddFromOptionValue(name string, value any) error {
	switch v := value.(type) {
	case string:
		return s.AddText(name, v)
	case []any:
		for i, item := range v {
			if err := s.AddFromOptionValue(fmt.Sprintf("%s[%d]", name, i), item); err != nil {
				return err
			}
		}
		return nil
	}
	if isTooDeep(value, MaxDepth) {
		return fmt.Errorf("%s: %w", name, errTooDeep)
	}
	return s.add(value, SourceLocation{Name: name}, nil)
}

// add appends the manifests in a value, flattening YAML lists and List kinds. lines returns the line number for a path,
// and may be nil.
func (s *Set) add(value any, source SourceLocation, lines func(object.Path) int) error {
	if lines != nil {
		source.Line = lines(source.path)
	}
	var items []any
	switch v := value.(type) {
	case nil:
		return nil
	case []any:
		items = v
	case map[string]any:
		if !isList(v) {
			return s.addObject(v, source)
		}
		items = listItems(v)
		source.path = source.path.Child("items")
	default:
		return fmt.Errorf("%s: a manifest must be a mapping with apiVersion, kind and metadata, but this is a single value", source)
	}
	for i, item := range items {
		itemSource := source
		itemSource.path = source.path.Index(i)
		if err := s.add(item, itemSource, lines); err != nil {
			return err
		}
	}
	return nil
}

var identityFields = []object.Path{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "generateName"}}

func (s *Set) addObject(o object.Object, source SourceLocation) error {
	if o["metadata"] != nil && o.Map("metadata") == nil {
		location := source.OfField(object.Path{"metadata"})
		return fmt.Errorf("%s: metadata must be a mapping; check its indentation and the space after each colon", location)
	}
	for _, path := range identityFields {
		if value := o.Get(path...); value != nil {
			if _, ok := value.(string); !ok {
				location := source.OfField(path)
				return fmt.Errorf("%s: %s must be a string; put it in quotes", location, path)
			}
		}
	}
	s.Documents = append(s.Documents, Document{Object: o, Source: source})
	return nil
}

// isList reports whether an object is a list of other objects, such as a PodList. A custom kind can also end in "List",
// but its objects have a name.
func isList(o object.Object) bool {
	if o.Kind() == "List" {
		return true
	}
	_, hasItems := o["items"]
	return strings.HasSuffix(o.Kind(), "List") && hasItems && o.Name() == "" && o.String("metadata", "generateName") == ""
}

// listItems returns the items of a List. It fills in their kind and apiVersion, which the server omits in a typed list
// such as a PodList.
func listItems(list object.Object) []any {
	if kind := strings.TrimSuffix(list.Kind(), "List"); kind != "" {
		for _, item := range list.MapsAt("items") {
			if item.Kind() == "" {
				item["kind"] = kind
			}
			if item.APIVersion() == "" && list.APIVersion() != "" {
				item["apiVersion"] = list.APIVersion()
			}
		}
	}
	if items := list["items"]; items != nil && list.List("items") == nil {
		return []any{items}
	}
	return list.List("items")
}

func isTooDeep(value any, levels int) bool {
	if levels < 0 {
		return true
	}
	switch v := value.(type) {
	case map[string]any:
		for _, item := range v {
			if isTooDeep(item, levels-1) {
				return true
			}
		}
	case []any:
		for _, item := range v {
			if isTooDeep(item, levels-1) {
				return true
			}
		}
	}
	return false
}
