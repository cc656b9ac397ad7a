package ownership

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// clientSideTools are the field managers under which whole definitions are written without server-side apply.
var clientSideTools = []string{"hawser", "OpenAPI-Generator", "kubectl-client-side-apply", "kubectl-create", "kubectl"}

func (e entry) wroteClientSide() bool {
	return !e.Applied && e.subresource == "" && slices.Contains(clientSideTools, e.Name)
}

// HeldByClientSide returns the fields that a manager applied and that its definition now lacks, but that the
// server would keep because an earlier client-side write owns them too.
func HeldByClientSide(o, definition object.Object, manager string) []merge.Field {
	entries := entriesOf(o)
	others := slices.DeleteFunc(slices.Clone(entries), entry.wroteClientSide)
	if len(others) == len(entries) {
		return nil
	}
	dropped := undefinedAmong(others, o, definition, func(e entry) bool { return e.appliesAs(manager) })
	return slices.DeleteFunc(dropped, func(field merge.Field) bool { return OtherOwner(o, field, manager) == "" })
}

// RecordedLeftovers returns those of the [LeftoverCandidates] that the record of an earlier apply has.
func RecordedLeftovers(o, definition object.Object, records []object.Object) []merge.Field {
	return slices.DeleteFunc(LeftoverCandidates(o, definition), func(field merge.Field) bool {
		return !slices.ContainsFunc(records, func(record object.Object) bool { return field.Locate(record) != nil })
	})
}

// OwnedByOthers reports whether a field has an owner that is neither a manager nor a client-side write.
func OwnedByOthers(o object.Object, field merge.Field, manager string) bool {
	return slices.ContainsFunc(entriesOf(o), func(e entry) bool {
		return e.Name != manager && !e.wroteClientSide() && owns(e.fields(), field)
	})
}
