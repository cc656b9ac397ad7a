package ownership

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// DroppedFieldsThatApplyKeeps returns the fields that a server-side apply of a manifest should remove, but that the
// server would keep: a Secret's stringData keys, and fields stored under two names. They must be removed by a patch
// before the apply.
func DroppedFieldsThatApplyKeeps(live, definition object.Object, manager string) []merge.KeyedPath {
	return append(DroppedStringDataKeys(live, definition, manager), droppedAliases(live, definition, manager)...)
}

// droppedAliases returns both names of an aliased field, such as serviceAccountName and serviceAccount, if the server
// would otherwise restore the old value from the name that the manager does not own.
func droppedAliases(live, definition object.Object, manager string) []merge.KeyedPath {
	var dropped []merge.KeyedPath
	for _, alias := range merge.FieldsWithTwoNames(live) {
		wanted := alias.Value(definition)
		if object.Equal(wanted, alias.Value(live)) || wanted != nil && alias.Current.IndexedPathIn(definition) != nil {
			continue
		}
		applied := slices.ContainsFunc(entriesOf(live), func(e entry) bool {
			return e.appliesAs(manager) && (owns(e.fields(), alias.Current) || owns(e.fields(), alias.Old))
		})
		if applied && OtherManagerOfField(live, alias.Current, manager) == "" && OtherManagerOfField(live, alias.Old, manager) == "" {
			dropped = append(dropped, alias.Current, alias.Old)
		}
	}
	return dropped
}
