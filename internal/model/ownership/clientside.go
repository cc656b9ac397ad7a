package ownership

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// clientSideTools are the field managers that write whole manifests without server-side apply.
var clientSideTools = []string{"hawser", "OpenAPI-Generator", "kubectl-client-side-apply", "kubectl-create", "kubectl"}

func (e entry) wroteClientSide() bool {
	return !e.UsedServerSideApply && e.subresource == "" && slices.Contains(clientSideTools, e.Name)
}

// DroppedFieldsKeptByClientSideOwner returns the fields that a manager applied before and that its manifest now omits,
// but that the server would keep because an earlier client-side write also owns them.
func DroppedFieldsKeptByClientSideOwner(o, definition object.Object, manager string) []merge.KeyedPath {
	entries := entriesOf(o)
	others := slices.DeleteFunc(slices.Clone(entries), entry.wroteClientSide)
	if len(others) == len(entries) {
		return nil
	}
	dropped := undefinedAmong(others, o, definition, func(e entry) bool { return e.appliesAs(manager) })
	return slices.DeleteFunc(dropped, func(field merge.KeyedPath) bool { return OtherManagerOfField(o, field, manager) == "" })
}

// LeftoversInLastApplied returns the [LiveFieldsMissingFromManifest] that appear in one of the given last-applied
// records, which proves that a user wrote them.
func LeftoversInLastApplied(o, definition object.Object, records []object.Object) []merge.KeyedPath {
	return slices.DeleteFunc(LiveFieldsMissingFromManifest(o, definition), func(field merge.KeyedPath) bool {
		return !slices.ContainsFunc(records, func(record object.Object) bool { return field.IndexedPathIn(record) != nil })
	})
}

// IsOwnedByOthers reports whether a field has an owner other than the given manager and the client-side tools, such as
// kubectl apply.
func IsOwnedByOthers(o object.Object, field merge.KeyedPath, manager string) bool {
	return slices.ContainsFunc(entriesOf(o), func(e entry) bool {
		return e.Name != manager && !e.wroteClientSide() && owns(e.fields(), field)
	})
}
