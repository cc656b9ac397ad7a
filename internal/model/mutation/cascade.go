package mutation

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// CascadedDeletions lists the other objects that are deleted as a result of a write, such as the pods of a deleted
// Deployment or the contents of a deleted namespace. A nil CascadedDeletions is empty.
type CascadedDeletions struct {
	Deleted []Dependant `json:"lost,omitempty"`
	// UnlistedKinds lists the kinds that could not be searched, so the write may delete more objects than are listed here.
	UnlistedKinds []UnlistedKind `json:"unseen,omitempty"`
}

// Dependant is an object that is deleted as a side effect of a write to another object.
type Dependant struct {
	object.Ref
	UID     string `json:"uid,omitempty"`
	Created string `json:"created,omitempty"` // the object's creationTimestamp
	// Owners is the chain of owners between the written object and this object. For a pod of a deleted Deployment, it is
	// the ReplicaSet.
	Owners              []object.Ref `json:"via,omitempty"`
	CreatedByController bool         `json:"byController,omitempty"`
	// HasKeepPolicy is true if the object has the annotation helm.sh/resource-policy: keep.
	HasKeepPolicy bool `json:"-"`
	// Ephemeral is true for objects that controllers create and replace all the time, such as a workload's pods. The
	// report only counts such objects, and a plan does not have to list them by name.
	Ephemeral bool `json:"ephemeral,omitempty"`
}

// UnlistedKind is a kind that could not be listed during the search for the objects that a write deletes.
type UnlistedKind struct {
	// Kind is a GroupKind such as "Deployment.apps". It is "*.GROUP" if a whole API group is unavailable, and "*" if
	// discovery failed.
	Kind      string `json:"kind"`
	Forbidden bool   `json:"forbidden,omitempty"` // RBAC denied the list request, as opposed to a server fault
	// OnlyOutsideNamespace is true if the kind was listed inside the namespace that is being deleted, and only the
	// search for dependants outside that namespace failed.
	OnlyOutsideNamespace bool `json:"outside,omitempty"`
}

// NonEphemeral returns the deleted objects, except those that controllers replace all the time, such as a workload's pods.
func (c *CascadedDeletions) NonEphemeral() []Dependant {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Deleted), func(dependant Dependant) bool { return dependant.Ephemeral })
}
