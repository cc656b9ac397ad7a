// Package plan is what a reviewer approves, for a playbook and for manifests alike: the writes of a
// preview as fingerprints, and the guard that holds a run to them. It does no I/O.
package plan

import (
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// Plan holds no value of any field. It is part of a stored format.
type Plan struct {
	Writes  []Write `json:"writes"`
	Aliases []Alias `json:"aliases,omitempty"`
	// Hosts are those on which the preview started a task. A plan without any binds no tasks.
	Hosts []string `json:"hosts,omitempty"`
	Tasks []Task   `json:"tasks,omitempty"`
	// Commands has, by host and task ID, how each command that the preview reached is to run.
	Commands map[string]map[string]CommandMode `json:"commands,omitempty"`
	// End is set in the plan of a stage.
	End *End `json:"end,omitempty"`
}

// Write is one write of a preview.
type Write struct {
	Task    journal.Task `json:"task,omitzero"`
	Item    int          `json:"item,omitempty"` // see [journal.Call.Item]
	Cluster string       `json:"cluster"`
	// Ref has a name or a namespace with a * for its random part, if it has one.
	Ref     object.Ref      `json:"object"`
	Action  mutation.Action `json:"action"`
	Removes bool            `json:"removes,omitempty"` // which half of a recreation it is
	Record  bool            `json:"record,omitempty"`  // a Helm revision, of which only the name is planned
	// Replaceable marks the removal of a controller's pod, which stands for that of a successor too.
	Replaceable bool `json:"replaceable,omitempty"`
	// Optional marks a write that a run may not need, such as the removal of an old hook that a TTL may forestall.
	Optional bool `json:"optional,omitempty"`
	// MayBeNeedless marks an update of unknown fields alone, and what follows from one. Another draw may give the live values.
	MayBeNeedless bool `json:"mayBeNeedless,omitempty"`
	// Generated is the name that the run gives an object with a generateName. A second run then finds it taken.
	Generated *Generated `json:"generated,omitempty"`

	Edit
	// ByKey is the same edit with list items named by their keys, for a list that another writer has added to.
	ByKey *KeyedEdit `json:"byKey,omitempty"`
	// PartlyUnknown has the fixed parts of each unknown field that is a text around a generated value.
	PartlyUnknown map[string][]Part `json:"partly,omitempty"`

	// Cascade names the lasting objects that the write destroys, and Unseen the kinds that the preview could not list.
	Cascade []string `json:"cascade,omitempty"`
	Unseen  []string `json:"unseen,omitempty"`
	// Counted are the kinds of owned objects that a plan of version 1 counted without naming them.
	Counted []string `json:"counted,omitempty"`
}

// Edit is the fields of a write.
type Edit struct {
	// Before has the fields of the object in the cluster, if it was there. Only those that the write changes are compared.
	Before Fields `json:"before,omitempty"`
	// After has the fields that the write sets or removes.
	After Fields `json:"after,omitempty"`
	// Drops are the fields that a server-side apply may remove. "" stands for all.
	Drops []string `json:"drops,omitempty"`
	// Unknown are the fields that are known only when applied.
	Unknown []string `json:"unknown,omitempty"`
}

// KeyedEdit is an Edit that holds whichever other items the object's lists have.
type KeyedEdit struct {
	Edit
	Layout string `json:"layout"` // the fingerprint of the items that the lists had
}

// Generated is the name of an object with a generateName.
type Generated struct {
	Base string `json:"base"`
	Name string `json:"name"`
}

func (w Write) String() string {
	text := string(w.Action) + " " + w.Ref.String()
	if w.Task.Name == "" {
		return text
	}
	return text + " (" + w.Task.Name + ")"
}

func (w Write) isAbout(ref object.Ref) bool {
	return w.Ref.GroupKind() == ref.GroupKind() && unknown.NameMatches(w.Ref.Namespace, ref.Namespace) &&
		unknown.NameMatches(w.Ref.Name, ref.Name)
}

// covers reports whether a planned write is about the same object as an entry, and does the same to it.
func (w Write) covers(e journal.Entry) bool {
	actual := outline(e)
	if w.Replaceable && w.Ref.Name != actual.Ref.Name {
		return false // It is the pod of another controller, or of none, whose name begins alike.
	}
	if !w.Optional && len(w.After) > 0 && !e.Request.Whole && !e.Changes() {
		return false // A patch of managedFields alone must not use up a later apply that only drops fields.
	}
	return (w.Replaceable || w.isAbout(e.Ref)) && w.Action == actual.Action && w.Removes == actual.Removes
}
