package unknown

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Between adds to what is already found to be unknown of a write all in which it differs from the same write of
// a second preview. It returns nil if all is known. The Set needs only the words that the first preview was assigned.
func (s *Set) Between(first, second Write, known *Finding) *Finding {
	found := known.clone()
	one, other := first.Request.NormalisedWithStatus(), second.Request.NormalisedWithStatus()
	written := FieldNames(slices.Concat(first.Changed, second.Changed))
	for _, path := range differences(one, other) {
		// A field that neither write changes differs because the cluster has moved, or by an earlier write.
		field := path.String()
		if !isWritten(path, written) || field == nameField || field == namespaceField {
			continue
		}
		if text, isText := one.Get(path...).(string); isText {
			text = PlainText(first.Ref, path, text)
			outline := outlineOf(text, PlainText(first.Ref, path, other.String(path...)), s.knownGaps(text, field, found))
			found.Outlines[field] = []Outline{outline}
		}
		found.Fields = append(found.Fields, field)
	}
	if first.IsLive || second.IsLive { // Which object of the cluster is changed must be known.
		return found.orNil()
	}
	if first.Ref.Name != second.Ref.Name && (found.Name == "" || found.Name == "*" || !NameMatches(found.Name, second.Ref.Name)) {
		found.Name = commonName(first.Ref.Name, second.Ref.Name)
		found.Fields = append(found.Fields, nameField)
	}
	if first.Ref.Namespace != second.Ref.Namespace {
		found.Namespace = commonName(first.Ref.Namespace, second.Ref.Namespace)
		found.Fields = append(found.Fields, namespaceField)
	}
	return found.orNil()
}

// knownGaps returns where a field's text is already found to be unknown. Two previews can agree there, as on the hash
// of an address that each dry run hands out.
func (s *Set) knownGaps(text, field string, known *Finding) []span {
	if !Within(field, known.Fields) {
		return s.copies(text)
	}
	for _, outline := range known.Outlines[field] {
		if gaps := outline.gapsIn(text); gaps != nil {
			return gaps
		}
	}
	return []span{{0, len(text)}}
}

// isWritten reports whether a path leads to one of the written fields, or into one.
func isWritten(path object.Path, written []string) bool {
	if IsPattern(path[len(path)-1]) {
		path = path[:len(path)-1]
	}
	field := []string{path.String()}
	return Within(field[0], written) || slices.ContainsFunc(written, func(one string) bool { return Within(one, field) })
}

// Distance counts the fields in which two writes differ. Of several with random names, the nearest are the same write.
func Distance(first, second Write) int {
	return len(differences(first.Request.NormalisedWithStatus(), second.Request.NormalisedWithStatus()))
}
