package prune

import (
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// keepIfHelmOwns keeps an object that a Helm release has adopted. If the set's own definition had Helm's annotation, as an
// exported manifest may, the object still belongs to the set.
func keepIfHelmOwns(_ facts, live object.Object) string {
	release := live.Annotation(object.HelmRelease)
	record, _ := merge.ReadRecord(live)
	if _, applied := record.Lookup("metadata", "annotations", object.HelmRelease); release == "" || applied {
		return ""
	}
	return fmt.Sprintf("the Helm release %s/%s owns it; remove its label %s to let it go from the set",
		live.Annotation(object.HelmNamespace), release, object.PartOfSet)
}
