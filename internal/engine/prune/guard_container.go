package prune

import (
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// keepIfContainsMember keeps a namespace, a CRD or an owner if deleting it would also delete an object that stays in the set.
func keepIfContainsMember(f facts, live object.Object) string {
	if live.IsNamespaceOrCRDOf(f.parent) {
		return "it holds the record of the set"
	}
	for _, other := range f.kept {
		if other.IsOwnedBy(live.UID()) {
			return fmt.Sprintf("it owns %s, which is %s", other.Ref(), f.keptAre)
		}
		if live.IsNamespaceOrCRDOf(other.Ref()) {
			return fmt.Sprintf("it holds objects that are %s, such as %s", f.keptAre, other.Ref())
		}
	}
	return ""
}
