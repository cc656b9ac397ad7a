package prune

import (
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// keepIfHelmOwns keeps an object that a Helm release has adopted. If the set's own definition had Helm's annotation, as an
// exported manifest may, the object still belongs to the set.
func keepIfHelmOwns(_ facts, live object.Object) string {
	release := live.Annotation(object.HelmReleaseNameAnnotation)
	record, _ := merge.ReadLastApplied(live)
	if _, applied := record.Lookup("metadata", "annotations", object.HelmReleaseNameAnnotation); release == "" || applied {
		return ""
	}
	return fmt.Sprintf("the Helm release %s/%s owns it; remove its label %s to let it go from the set",
		live.Annotation(object.HelmReleaseNamespaceAnnotation), release, object.ApplySetPartOfLabel)
}
