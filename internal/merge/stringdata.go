package merge

import "github.com/hawser-k8s/hawser/internal/object"

// A server-side apply of a Secret's stringData makes its manager the owner of stringData, which is
// never stored, and not of the data that it becomes. Hawser sends it as written all the same: an
// owner of data would meet conflicts that kubectl and kubernetes.core do not, and would show as a
// change when one of those takes over.

// Unfolded returns a Secret with the keys that its author wrote as stringData back there.
func Unfolded(o, written object.Object) object.Object {
	if o.GroupKind() != object.Secret || len(written.Map("stringData")) == 0 {
		return o
	}
	o = o.Copy()
	for key, value := range written.Map("stringData") {
		if value == nil {
			continue
		}
		o.Set(value, "stringData", key)
		if written.Get("data", key) == nil {
			o.Prune("data", key)
		}
	}
	return o
}

// DroppedStringData returns the keys of a Secret that only one manager applied, as stringData, and
// that its definition now lacks. The server would keep them.
func DroppedStringData(live, definition object.Object, manager string) []Field {
	var dropped []Field
	for _, entry := range live.Objects("metadata", "managedFields") {
		if live.GroupKind() != object.Secret || !appliesAs(entry, manager) {
			continue
		}
		for spelling := range entry.Map("fieldsV1", "f:stringData") {
			key, _ := parseStep(spelling)
			stored, applied := Field{{name: "data"}, key}, Field{{name: "stringData"}, key}
			if stored.Locate(live) != nil && stored.Locate(definition) == nil && OtherOwner(live, stored, manager)+OtherOwner(live, applied, manager) == "" {
				dropped = append(dropped, stored)
			}
		}
	}
	return dropped
}
