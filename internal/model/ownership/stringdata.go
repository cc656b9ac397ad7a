package ownership

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// DroppedStringDataKeys returns the keys of a Secret that only this manager applied, under stringData, and that its
// manifest now omits. Server-side apply would keep them, because the manager owns stringData and not data; see
// [merge.WithStringDataAsWritten].
func DroppedStringDataKeys(live, definition object.Object, manager string) []merge.KeyedPath {
	if live.GroupKind() != object.Secret {
		return nil
	}
	var dropped []merge.KeyedPath
	for _, e := range entriesOf(live) {
		if !e.appliesAs(manager) {
			continue
		}
		for _, key := range firstElements(e.fields().WithPrefix(fieldpath.FieldNameElement("stringData"))) {
			stored := merge.KeyedPath{{Name: "data"}, stepOf(key)}
			applied := merge.KeyedPath{{Name: "stringData"}, stepOf(key)}
			shared := OtherManagerOfField(live, stored, manager) != "" || OtherManagerOfField(live, applied, manager) != ""
			if !shared && stored.IndexedPathIn(live) != nil && stored.IndexedPathIn(definition) == nil {
				dropped = append(dropped, stored)
			}
		}
	}
	return dropped
}
