// Package unknown finds the values that a preview cannot predict, such as a generated password or a timestamp.
// Terraform calls these "known after apply".
//
// The method is to produce the same thing twice, with new random numbers and another time, and to compare the results:
// two renders of a chart, or two previews of a playbook. Values that the server assigns can be equal in two dry runs,
// so later copies of those are found by searching for their text.
package unknown

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// SecondPreviewClockOffset is how far the clock is set forward for the second render of a chart or the second preview
// of a playbook. It changes every part of the date and the time, including the weekday, so any output that depends on
// the clock differs.
const SecondPreviewClockOffset = 402*24*time.Hour + 13*time.Hour + time.Minute + time.Second

// UnpredictableFields lists the parts of one write that a preview cannot predict, because they will have other values
// in the real run.
type UnpredictableFields struct {
	// Name and Namespace are set if the object's name or namespace has a random part. They are patterns such as
	// "job-*".
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	// Fields are the paths of the unpredictable fields, such as "data.password". A * matches the random part of a key.
	Fields []string `json:"fields,omitempty"`
	// Templates has, for each string field that is only partly unpredictable, the fixed text around the unpredictable
	// parts.
	Templates map[string][]TextWithGaps `json:"outlines,omitempty"`
	// FromChart is true if a Helm chart generated some of the values at random. Later tasks may copy or transform such
	// values.
	FromChart bool `json:"fromChart,omitempty"`
}

// Paths returns the unpredictable fields as parsed paths. It returns nil for a nil receiver.
func (f *UnpredictableFields) Paths() (paths []object.Path) {
	for _, field := range cmp.Or(f, &UnpredictableFields{}).Fields {
		// The path syntax cannot express a key that contains "]", so such a field is skipped.
		if path, err := object.ParsePath(field); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// IsPartlyUnknown reports whether a field is a string of which only a part is unpredictable, such as a URL with a
// generated password.
func (f *UnpredictableFields) IsPartlyUnknown(field string) bool {
	return slices.ContainsFunc(f.Templates[field], TextWithGaps.HasFixedText)
}

// WithNamePatterns returns ref with a random name or namespace replaced by its pattern, such as "job-*".
func (f *UnpredictableFields) WithNamePatterns(ref object.Ref) object.Ref {
	if f != nil {
		ref.Name = cmp.Or(f.Name, ref.Name)
		ref.Namespace = cmp.Or(f.Namespace, ref.Namespace)
	}
	return ref
}

// orNil sorts the fields and removes duplicates. It returns nil if there are no unpredictable fields.
func (f *UnpredictableFields) orNil() *UnpredictableFields {
	slices.Sort(f.Fields)
	if f.Fields = slices.Compact(f.Fields); len(f.Fields) == 0 {
		return nil
	}
	return f
}

// differingPathsWithPatterns returns the paths at which two renders of one object differ. If a mapping has the key
// "job-abc" in one render and "job-xyz" in the other, the real run will have a third key, so the result also has a path
// that ends in "job-*".
func differingPathsWithPatterns(first, second object.Object) []object.Path {
	paths := object.DifferingPaths(first, second)
	onlySecond := slices.DeleteFunc(slices.Clone(paths), func(path object.Path) bool { return first.Get(path...) != nil })
	for _, path := range paths {
		last := len(path) - 1
		i := slices.IndexFunc(onlySecond, func(other object.Path) bool { return slices.Equal(other[:len(other)-1], path[:last]) })
		if i >= 0 && last > 0 && second.Get(path...) == nil {
			paths = append(paths, path[:last].Child(commonNamePattern(path[last], onlySecond[i][last])))
			onlySecond = slices.Delete(onlySecond, i, i+1)
		}
	}
	return paths
}

// IsFieldWithin reports whether a field path equals one of the parent paths or is nested under one. The parent "" matches
// every field.
func IsFieldWithin(field string, parents []string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool {
		rest, has := strings.CutPrefix(field, parent)
		return has && (rest == "" || parent == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// IsUnderRandomKey reports whether a field path matches, or is nested under, one of the given paths that contain a *
// wildcard.
func IsUnderRandomKey(field string, fields []string) bool {
	return slices.ContainsFunc(fields, func(one string) bool {
		if !IsNamePattern(one) {
			return false
		}
		// The path syntax cannot express a key that contains "]", so such a path matches nothing.
		pattern, _ := object.ParsePath(one)
		path, _ := object.ParsePath(field)
		return len(pattern) > 0 && len(path) >= len(pattern) && slices.EqualFunc(pattern, path[:len(pattern)], NameMatches)
	})
}

// FormatPaths formats paths as strings. A path in a Secret's stringData becomes the path in data where the server stores
// the value.
func FormatPaths(paths []object.Path) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
		if len(path) > 0 && path[0] == "stringData" {
			names[i] = append(object.Path{"data"}, path[1:]...).String()
		}
	}
	return names
}

// clone returns a copy that is safe to modify. For a nil receiver it returns an empty value.
func (f *UnpredictableFields) clone() *UnpredictableFields {
	copied := *cmp.Or(f, &UnpredictableFields{})
	copied.Fields = slices.Clone(copied.Fields)
	copied.Templates = maps.Collect(maps.All(copied.Templates))
	return &copied
}
