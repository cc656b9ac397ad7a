// Package converge creates, updates or deletes one object so that it matches its definition. [Mode.ChooseWrite] chooses the
// write without doing I/O. A [Writer] reads the object, calls ChooseWrite, and passes the write to a Store.
package converge

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// WriteMode selects how a definition is merged into the live object: by patch, replace, client-side apply or server-side
// apply.
type WriteMode struct {
	MustExist       bool // do not create a missing object, except with Apply
	Apply           bool
	ServerSide      *ServerSideOptions // makes Apply a server-side apply
	Force           bool               // replace the whole object, unless Apply is set
	MergeTypes      []string           // "strategic-merge" and "merge", in the order to try
	TakeOwnership   bool
	Recreate        bool
	FieldValidation string
	Subresource     string // "status" or "scale", to write only that subresource
	// ForHelm applies Helm's rules for the objects of a release, which are in helm.go. It requires Apply or Force.
	ForHelm bool
	// Hidden lists the task's hidden_fields. A difference in them counts as a change only if the definition sets them.
	Hidden []object.Path
}

// ServerSideOptions holds the options of a server-side apply. Its JSON form is stored in plans.
type ServerSideOptions struct {
	FieldManager   string `json:"fieldManager"`
	ForceConflicts bool   `json:"forceConflicts,omitempty"`
}

// FieldManagerName returns the name under which the writes appear in managedFields.
func (m WriteMode) FieldManagerName() string {
	switch {
	case m.ForHelm:
		return object.HelmFieldManager
	case m.appliesServerSide():
		return m.ServerSide.FieldManager
	}
	return cluster.FieldManager
}

func (m WriteMode) appliesServerSide() bool { return m.Apply && m.ServerSide != nil }
func (m WriteMode) appliesClientSide() bool { return m.Apply && m.ServerSide == nil }
func (m WriteMode) replaces() bool          { return m.Force && !m.Apply }
func (m WriteMode) patches() bool           { return !m.Force && !m.Apply }

func (m WriteMode) startsStrategic() bool {
	return len(m.MergeTypes) == 0 || m.MergeTypes[0] == "strategic-merge"
}

func (m WriteMode) allowsPlainMerge() bool {
	return len(m.MergeTypes) == 0 || slices.Contains(m.MergeTypes, "merge")
}

func (m WriteMode) options() mutation.Options {
	options := mutation.Options{FieldManager: m.FieldManagerName(), FieldValidation: m.FieldValidation}
	options.ForceConflicts = m.appliesServerSide() && m.ServerSide.ForceConflicts
	return options
}

// method returns the name that kubernetes.core gives to a write in its result, such as "update", and the verb that it
// uses in errors, such as "patch".
func (m WriteMode) method(live object.Object) (method, verb string) {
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
