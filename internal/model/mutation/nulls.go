package mutation

import (
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/schema"
)

// WithoutServerNulls removes the null values that the API server returns for unset fields of built-in kinds, such as
// "creationTimestamp: null" in a pod template. It copies the object only if there are any.
func WithoutServerNulls(live object.Object) object.Object {
	_, builtin := schema.TypeOfKind(live.APIVersion(), live.Kind())
	if !builtin && live.GroupKind() != object.CRD || !object.HasNull(live) {
		return live
	}
	live = live.Copy()
	if builtin {
		object.DropNulls(live)
	} else {
		object.DropNulls(live["status"])
	}
	return live
}
