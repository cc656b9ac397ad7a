package mutation

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Cascade lists the other objects that are deleted as a result of a write, such as the pods of a deleted Deployment or
// the contents of a deleted namespace. A nil Cascade is empty.
type Cascade struct {
	Lost []Lost `json:"lost,omitempty"`
	// Unseen lists the kinds that could not be searched, so the write may delete more objects than are listed here.
	Unseen []Unseen `json:"unseen,omitempty"`
}

// Lost is an object that is deleted as a side effect of a write to another object.
type Lost struct {
	object.Ref
	UID     string `json:"uid,omitempty"`
	Created string `json:"created,omitempty"` // the object's creationTimestamp
	// Via is the chain of owners between the written object and this object. For a pod of a deleted Deployment, it is
	// the ReplicaSet.
	Via          []object.Ref `json:"via,omitempty"`
	ByController bool         `json:"byController,omitempty"`
	// Kept is true if the object has the annotation helm.sh/resource-policy: keep.
	Kept bool `json:"-"`
	// Ephemeral is true for objects that controllers create and replace all the time, such as a workload's pods. The
	// report only counts such objects, and a plan does not have to list them by name.
	Ephemeral bool `json:"ephemeral,omitempty"`
}

// Unseen is a kind that could not be listed during the search for the objects that a write deletes.
type Unseen struct {
	// Kind is a GroupKind such as "Deployment.apps". It is "*.GROUP" if a whole API group is unavailable, and "*" if
	// discovery failed.
	Kind      string `json:"kind"`
	Forbidden bool   `json:"forbidden,omitempty"` // RBAC denied the list request, as opposed to a server fault
	// Outside is true if the kind was listed inside the namespace that is being deleted, and only the
	// search for dependants outside that namespace failed.
	Outside bool `json:"outside,omitempty"`
}

// Lasting returns the deleted objects, except those that controllers replace all the time, such as a workload's pods.
func (c *Cascade) Lasting() []Lost {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Lost), func(lost Lost) bool { return lost.Ephemeral })
}
