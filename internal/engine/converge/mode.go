// Package converge takes one object to the state that its definition asks for. [Mode.Decide] says
// what to write, with no I/O, and a [Writer] reads, decides and hands the result to a Store.
package converge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Mode is how a definition meets the live object.
type Mode struct {
	MustExist       bool // a missing object is not created, except by an apply
	Apply           bool
	ServerSide      *ServerSide // only with Apply
	Force           bool        // replace it whole, unless Apply is set
	MergeTypes      []string    // "strategic-merge" and "merge", in the order to try
	TakeOwnership   bool
	Recreate        bool
	FieldValidation string
	Subresource     string // "status" or "scale", to write only that
	// ForHelm makes the writes those of a Helm release; see helm.go. It needs Apply or Force.
	ForHelm bool
	// Hidden fields count as a change only where the definition sets them.
	Hidden []object.Path
}

// ServerSide makes an apply a server-side one. Plans store it.
type ServerSide struct {
	FieldManager   string `json:"fieldManager"`
	ForceConflicts bool   `json:"forceConflicts,omitempty"`
}

// Manager returns the name under which the writes appear in managedFields.
func (m Mode) Manager() string {
	switch {
	case m.ForHelm:
		return object.HelmManager
	case m.appliesOnServer():
		return m.ServerSide.FieldManager
	}
	return cluster.FieldManager
}

func (m Mode) appliesOnServer() bool { return m.Apply && m.ServerSide != nil }
func (m Mode) appliesHere() bool     { return m.Apply && m.ServerSide == nil }
func (m Mode) replaces() bool        { return m.Force && !m.Apply }
func (m Mode) patches() bool         { return !m.Force && !m.Apply }

func (m Mode) startsStrategic() bool {
	return len(m.MergeTypes) == 0 || m.MergeTypes[0] == "strategic-merge"
}

func (m Mode) allowsPlainMerge() bool {
	return len(m.MergeTypes) == 0 || slices.Contains(m.MergeTypes, "merge")
}

func (m Mode) options() mutation.Options {
	options := mutation.Options{FieldManager: m.Manager(), FieldValidation: m.FieldValidation}
	options.ForceConflicts = m.appliesOnServer() && m.ServerSide.ForceConflicts
	return options
}

// method returns kubernetes.core's word for a write in a result, and its verb in an error.
func (m Mode) method(live object.Object) (method, verb string) {
	switch {
	case m.Apply:
		return "apply", "apply"
	case live == nil && m.MustExist:
		return "", ""
	case live == nil:
		return "create", "create"
	case m.Force:
		return "replace", "replace"
	}
	return "update", "patch"
}
