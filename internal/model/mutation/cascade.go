package mutation

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Cascade is all that a write destroys beside its own object. The nil Cascade is empty.
type Cascade struct {
	Lost []Lost `json:"lost,omitempty"`
	// Unseen are the kinds that could not be listed, so more may be lost than is known.
	Unseen []Unseen `json:"unseen,omitempty"`
}

// Lost is one object of a Cascade.
type Lost struct {
	object.Ref
	UID     string `json:"uid,omitempty"`
	Created string `json:"created,omitempty"` // its creationTimestamp
	// Via are the objects between the written object and this one, such as the ReplicaSet of a Deployment's pod.
	Via          []object.Ref `json:"via,omitempty"`
	ByController bool         `json:"byController,omitempty"`
	// Kept says that it has Helm's keep policy.
	Kept bool `json:"-"`
	// Ephemeral is true of what controllers make and replace all the time, such as a workload's pods.
	// A report counts them, and a plan does not bind them.
	Ephemeral bool `json:"ephemeral,omitempty"`
}

// Unseen is a kind that could not be listed.
type Unseen struct {
	// Kind is a GroupKind. For an API that is unavailable it is "*.GROUP", and "*" if discovery failed.
	Kind      string `json:"kind"`
	Forbidden bool   `json:"forbidden,omitempty"` // for lack of rights, as opposed to a fault
	// Outside says that the contents of a deleted namespace were listed, and only dependants elsewhere were not.
	Outside bool `json:"outside,omitempty"`
}

// Lasting returns the lost objects that are not ephemeral.
func (c *Cascade) Lasting() []Lost {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Lost), func(lost Lost) bool { return lost.Ephemeral })
}

// LosesData reports whether a claim, a volume, a namespace or a CRD is among the lasting objects.
func (c *Cascade) LosesData() bool {
	return slices.ContainsFunc(c.Lasting(), func(lost Lost) bool { return object.HoldsData(lost.Ref) })
}
