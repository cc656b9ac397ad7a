// Package plan defines the plan that a reviewer approves, for a playbook or for plain manifests. A plan lists the
// writes of a preview, with hashes in place of values. A Guard then refuses any write of the real run that is not in
// the plan. The package does no I/O.
package plan

import (
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// Plan lists the writes and the tasks that a run is allowed to carry out. It contains hashes of field values, never the
// values. It is saved in plan files, so later releases must be able to read its JSON.
type Plan struct {
	Writes         []PlannedWrite `json:"writes"`
	ClusterAliases []ClusterAlias `json:"aliases,omitempty"`
	// Hosts are the inventory hosts on which the preview started a task. If it is empty, the plan does not restrict
	// which tasks run.
	Hosts []string      `json:"hosts,omitempty"`
	Tasks []PlannedTask `json:"tasks,omitempty"`
	// Commands says, by host and task ID, whether each command task's Kubernetes requests are checked against the plan.
	Commands map[string]map[string]CommandGuardMode `json:"commands,omitempty"`
	// End is set if the plan covers only one stage of the playbook, and is the first task that it does not cover.
	End *StageEnd `json:"end,omitempty"`
}

// PlannedWrite is one approved write in a plan.
type PlannedWrite struct {
	Task    journal.Task `json:"task,omitzero"`
	Item    int          `json:"item,omitempty"` // see [journal.PluginCall.Item]
	Cluster string       `json:"cluster"`
	// Ref identifies the object. A * in its name or namespace matches a randomly generated part.
	Ref            object.Ref      `json:"object"`
	Action         mutation.Action `json:"action"`
	IsDeletion     bool            `json:"removes,omitempty"` // true for a deletion, including the deleting half of a recreation
	IsHelmRevision bool            `json:"record,omitempty"`  // the write stores a Helm revision, of which only the name is checked
	// IsReplaceablePod marks the deletion of a pod that a controller owns. It also allows deleting a pod that has replaced
	// it since the preview.
	IsReplaceablePod bool `json:"replaceable,omitempty"`
	// Optional marks a write that the real run may not need, such as deleting an old Helm hook that a TTL may remove
	// first.
	Optional bool `json:"optional,omitempty"`
	// MayBeUnnecessary marks an update that changes only randomly generated fields, and the writes that follow from such
	// an update. Another run may happen to generate the values that the object already has, and then makes no write.
	MayBeUnnecessary bool `json:"mayBeNeedless,omitempty"`
	// Generated is the name that the real run must use for an object with a generateName. Applying the plan twice then
	// fails on the existing name, and does not create a second object.
	Generated *GeneratedName `json:"generated,omitempty"`

	HashedEdit
	// ByKey is the same HashedEdit with list items identified by merge key and not by index. It is used if another
	// client has added or removed list items since the preview.
	ByKey *HashedEditByMergeKey `json:"byKey,omitempty"`
	// PartlyUnknown has, for each string field that contains a generated value, the hashes of the fixed text around
	// that value.
	PartlyUnknown map[string][]FixedTextHash `json:"partly,omitempty"`

	// Dependants names the dependent objects that the write also deletes, except ephemeral ones such as pods.
	// UnlistedKinds names the kinds that the preview could not search for dependants.
	Dependants    []string `json:"cascade,omitempty"`
	UnlistedKinds []string `json:"unseen,omitempty"`
	// CountedKinds lists the kinds of dependants that were approved by count and not by name. Only plans of format
	// version 1 have it.
	CountedKinds []string `json:"counted,omitempty"`
}

// HashedEdit contains the hashed field values of an object before and after a planned write.
type HashedEdit struct {
	// Before has the fields of the live object, or is nil if there was none. The guard compares only the fields that
	// the write changes.
	Before FieldHashes `json:"before,omitempty"`
	// After has the fields that the write sets or removes.
	After FieldHashes `json:"after,omitempty"`
	// DroppedFields are the fields that a server-side apply may remove by omitting them. The path "" allows any field.
	DroppedFields []string `json:"drops,omitempty"`
	// Unknown are the fields whose values the preview could not predict, so the guard accepts any value for them.
	Unknown []string `json:"unknown,omitempty"`
}

// HashedEditByMergeKey is a HashedEdit whose paths identify list items by merge key, so it still matches after other
// items are added or removed.
type HashedEditByMergeKey struct {
	HashedEdit
	ItemKeysHash string `json:"layout"` // a hash of the keys of all list items at the time of the preview
}

// GeneratedName is a name that was generated in the preview, with the generateName prefix that it came from.
type GeneratedName struct {
	Base string `json:"base"`
	Name string `json:"name"`
}

func (w PlannedWrite) String() string {
	text := string(w.Action) + " " + w.Ref.String()
	if w.Task.Name == "" {
		return text
	}
	return text + " (" + w.Task.Name + ")"
}

func (w PlannedWrite) matchesObject(ref object.Ref) bool {
	return w.Ref.GroupKind() == ref.GroupKind() && unknown.NameMatches(w.Ref.Namespace, ref.Namespace) &&
		unknown.NameMatches(w.Ref.Name, ref.Name)
}

// hasSameTargetAndAction reports whether a planned write has the same object and the same action as an entry. It does
// not compare field values.
func (w PlannedWrite) hasSameTargetAndAction(e journal.Entry) bool {
	actual := targetAndAction(e)
	if w.IsReplaceablePod && w.Ref.Name != actual.Ref.Name {
		return false // The pod's name starts the same way, but the pod belongs to another controller or to none.
	}
	if !w.Optional && len(w.After) > 0 && !e.Request.SetsAllFields && !e.ChangesObject() {
		return false // A patch that changes only managedFields must not use up the planned apply that follows it.
	}
	return (w.IsReplaceablePod || w.matchesObject(e.Ref)) && w.Action == actual.Action && w.IsDeletion == actual.IsDeletion
}
