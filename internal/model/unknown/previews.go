package unknown

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// ComparePreviewedWrites compares the same write in two previews of a playbook, and returns known plus the fields in
// which the two differ. It returns nil if the whole write is predictable. The Set must contain the values that the
// server assigned in the first preview.
func (s *Set) ComparePreviewedWrites(first, second PreviewedWrite, known *UnpredictableFields) *UnpredictableFields {
	found := known.clone()
	one, other := first.Request.NormalisedWithStatus(), second.Request.NormalisedWithStatus()
	written := FormatPaths(slices.Concat(first.Changed, second.Changed))
	for _, path := range differingPathsWithPatterns(one, other) {
		// A field that neither write changes can differ only because of an earlier write or an outside change, so it is
		// skipped.
		field := path.String()
		if !isWritten(path, written) || field == nameField || field == namespaceField {
			continue
		}
		if text, isText := one.Get(path...).(string); isText {
			text = DecodeIfSecretData(first.Ref, path, text)
			pattern := templateFromSamples(text, DecodeIfSecretData(first.Ref, path, other.String(path...)),
				s.knownGaps(text, field, found))
			found.Templates[field] = []TextWithGaps{pattern}
		}
		found.Fields = append(found.Fields, field)
	}
	if first.IsLive || second.IsLive { // A write to an existing object must name it exactly, so its name never becomes a pattern.
		return found.orNil()
	}
	if first.Ref.Name != second.Ref.Name && (found.Name == "" || found.Name == "*" || !NameMatches(found.Name, second.Ref.Name)) {
		found.Name = commonNamePattern(first.Ref.Name, second.Ref.Name)
		found.Fields = append(found.Fields, nameField)
	}
	if first.Ref.Namespace != second.Ref.Namespace {
		found.Namespace = commonNamePattern(first.Ref.Namespace, second.Ref.Namespace)
		found.Fields = append(found.Fields, namespaceField)
	}
	return found.orNil()
}

// knownGaps returns the ranges of a field's value that are already known to be unpredictable. Comparing two previews
// can miss such a range: both dry runs get the same Service address, so a hash of that address is equal in both.
func (s *Set) knownGaps(text, field string, known *UnpredictableFields) []span {
	if !IsFieldWithin(field, known.Fields) {
		return s.findCopies(text)
	}
	for _, pattern := range known.Templates[field] {
		if gaps := pattern.gapsIn(text); gaps != nil {
			return gaps
		}
	}
	return []span{{0, len(text)}}
}

// isWritten reports whether a path is one of the written fields, a parent of one, or nested in one.
func isWritten(path object.Path, written []string) bool {
	if IsNamePattern(path[len(path)-1]) {
		path = path[:len(path)-1]
	}
	field := []string{path.String()}
	return IsFieldWithin(field[0], written) || slices.ContainsFunc(written, func(one string) bool { return IsFieldWithin(one, field) })
}

// CountDifferingFields returns the number of fields in which two writes differ. Writes to objects with random names are
// paired across two previews by the smallest distance.
func CountDifferingFields(first, second PreviewedWrite) int {
	return len(differingPathsWithPatterns(first.Request.NormalisedWithStatus(), second.Request.NormalisedWithStatus()))
}
