// Package unknown decides what is known only when it is applied. Its one method is to make a thing twice, with all
// that is left to chance drawn anew, and to see what differs: two renders of a chart, or two previews of a playbook.
// What the server assigns can be the same in two dry runs, so later copies of that are found by their text.
package unknown

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ClockShift is how much later the second render or preview believes it to be. Every part of the date and the time
// then differs, the weekday too.
const ClockShift = 402*24*time.Hour + 13*time.Hour + time.Minute + time.Second

// Finding is what a preview cannot know of a write.
type Finding struct {
	// Name and Namespace are patterns, if the real run will use others.
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Fields are in the syntax of hidden_fields. A * stands for the random part of a key.
	Fields []string `json:"fields,omitempty"`
	// Outlines has the fixed text around the unknown value, for those fields that have any.
	Outlines map[string][]Outline `json:"outlines,omitempty"`
	// FromChart says that a chart has drawn some of the values, which later tasks may copy or transform.
	FromChart bool `json:"fromChart,omitempty"`
}

// Paths returns the fields as paths. The nil Finding has none.
func (f *Finding) Paths() (paths []object.Path) {
	for _, field := range cmp.Or(f, &Finding{}).Fields {
		if path, err := object.ParsePath(field); err == nil { // A key with a ] in it has no spelling.
			paths = append(paths, path)
		}
	}
	return paths
}

// IsPartlyUnknown reports whether a field is a text of which only a part is unknown.
func (f *Finding) IsPartlyUnknown(field string) bool {
	return slices.ContainsFunc(f.Outlines[field], Outline.HasFixedText)
}

// Rename returns an object's Ref with the patterns of its name and its namespace.
func (f *Finding) Rename(ref object.Ref) object.Ref {
	if f != nil {
		ref.Name = cmp.Or(f.Name, ref.Name)
		ref.Namespace = cmp.Or(f.Namespace, ref.Namespace)
	}
	return ref
}

// orNil puts the fields in order, and returns nil if all is known.
func (f *Finding) orNil() *Finding {
	slices.Sort(f.Fields)
	if f.Fields = slices.Compact(f.Fields); len(f.Fields) == 0 {
		return nil
	}
	return f
}

// differences returns the paths at which two draws of one object differ. If each has a key that the other lacks in
// one mapping, a third draw would have yet another, and a path ends in the pattern of that.
func differences(first, second object.Object) []object.Path {
	paths := object.Differences(first, second)
	onlySecond := slices.DeleteFunc(slices.Clone(paths), func(path object.Path) bool { return first.Get(path...) != nil })
	for _, path := range paths {
		last := len(path) - 1
		i := slices.IndexFunc(onlySecond, func(other object.Path) bool { return slices.Equal(other[:len(other)-1], path[:last]) })
		if i >= 0 && last > 0 && second.Get(path...) == nil {
			paths = append(paths, path[:last].Child(commonName(path[last], onlySecond[i][last])))
			onlySecond = slices.Delete(onlySecond, i, i+1)
		}
	}
	return paths
}

// Within reports whether a field is one of some fields, or lies inside one. "" stands for the whole object.
func Within(field string, parents []string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool {
		rest, has := strings.CutPrefix(field, parent)
		return has && (rest == "" || parent == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// IsUnderRandomKey reports whether a field lies under a key with a random name, by a Finding's Fields.
func IsUnderRandomKey(field string, fields []string) bool {
	return slices.ContainsFunc(fields, func(one string) bool {
		if !IsPattern(one) {
			return false
		}
		pattern, _ := object.ParsePath(one) // A key with a ] in it has no spelling, and matches nothing.
		path, _ := object.ParsePath(field)
		return len(pattern) > 0 && len(path) >= len(pattern) && slices.EqualFunc(pattern, path[:len(pattern)], NameMatches)
	})
}

// FieldNames spells paths as fields, and a Secret's stringData as the data that it becomes.
func FieldNames(paths []object.Path) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
		if len(path) > 0 && path[0] == "stringData" {
			names[i] = append(object.Path{"data"}, path[1:]...).String()
		}
	}
	return names
}

// clone returns a Finding that can be added to. That of nil is empty.
func (f *Finding) clone() *Finding {
	copied := *cmp.Or(f, &Finding{})
	copied.Fields = slices.Clone(copied.Fields)
	copied.Outlines = maps.Collect(maps.All(copied.Outlines))
	return &copied
}
