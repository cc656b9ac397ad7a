// Package mutation describes writes to a cluster as data: the intended request, its result, and the resulting change.
// The package does no I/O, and its values contain unmasked secrets.
package mutation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Action is the effect of a write on an object, as reports and plans name it.
type Action string

// The values of these actions appear in JSON output and in plan files, so they must not change.
const (
	None     Action = ""
	Create   Action = "create"
	Update   Action = "update"
	Recreate Action = "recreate" // the object is deleted and created again; both requests have this action
	Delete   Action = "delete"
)

// PastTense returns "created" for Create, and so on.
func (a Action) PastTense() string { return string(a) + "d" }

// RequestVerb is the kind of API request that sends a Mutation.
type RequestVerb string

// Remove is an HTTP DELETE, and Evict is a POST to a pod's eviction subresource.
const (
	Post   RequestVerb = "post"
	Put    RequestVerb = "put"
	Patch  RequestVerb = "patch"
	Remove RequestVerb = "remove"
	Evict  RequestVerb = "evict"
)

// Mutation is one intended write to a cluster. It is safe to retry, because it either has a precondition (a
// resourceVersion or a UID), or has the same effect when it is sent twice.
type Mutation struct {
	Resource object.Resource
	Ref      object.Ref
	Action   Action
	Live     object.Object // the object as it was read; nil if it did not exist
	Target   object.Object // the intended result; nil for a deletion, or if only the server can compute it

	Verb      RequestVerb
	PatchType types.PatchType
	Body      any // the request body, which includes the resourceVersion if that is a precondition
	Options
	DeleteOptions metav1.DeleteOptions // the options of a deletion, including its preconditions

	// IsBookkeeping marks a write to a tool's own bookkeeping object, such as a Helm release Secret or an ApplySet's
	// ConfigMap. Such a write is not reported as a change.
	IsBookkeeping bool
	// KeepsRecordElsewhere marks a write by Helm whose revision is stored outside the cluster, so an undo cannot roll it back.
	KeepsRecordElsewhere bool
	// WarningSubject is the object that the server's warnings should name, if the request is made for a substitute of
	// that object.
	WarningSubject object.Ref
	// IsRollback marks a write that rolls back what the same task wrote before it failed.
	IsRollback bool
	// RetriesUntilBudgetAllows marks an eviction that the caller retries until a PodDisruptionBudget allows it.
	RetriesUntilBudgetAllows bool
}

// Options are the settings of a write: its API request parameters, and how to report it.
type Options struct {
	FieldManager    string // "" means Hawser's own field manager
	FieldValidation string // "Strict", "Warn" or "Ignore"; the server's default is "Warn"
	ForceConflicts  bool   // takes over other managers' fields in a server-side apply
	Subresource     string
	ReportDetails
}

// ReportDetails contains the details that reports need about a write. None of it is sent to the server.
type ReportDetails struct {
	// Position is the object's index in the task's input. Concurrent writes finish in any order, so changes are sorted
	// by it. All writes with the same object and position are reported as one change.
	Position int `json:"position,omitempty"`
	// IgnoredPaths lists the paths from the hidden_fields option that the manifest does not set. Differences there do not
	// count as a change.
	IgnoredPaths []object.Path `json:"ignored,omitempty"`
	// MayRecreate is true if the task will delete and create the object, should the server reject the update of an
	// immutable field.
	MayRecreate bool `json:"mayRecreate,omitempty"`
	// Notes are shown beside the change.
	Notes []string `json:"notes,omitempty"`
	// IsHelmWrite marks a write that is part of a Helm operation, such as an install or an upgrade.
	IsHelmWrite bool `json:"ofRelease,omitempty"`
	// HookEvents lists the events on which Helm runs the object, such as "pre-upgrade". It is "" if the object is not a
	// Helm hook.
	HookEvents string `json:"hook,omitempty"`
	// PreviousHook is this Helm hook's manifest in the previous revision. The diff starts from that manifest and not
	// from the live object, because a Job that has run has many fields that the server added.
	PreviousHook object.Object `json:"earlierHook,omitempty"`
}

// NewCreate returns a Mutation that creates an object with a POST request.
func NewCreate(resource object.Resource, body object.Object, options Options) Mutation {
	ref := resource.RefTo(body.Namespace(), body.Name())
	return Mutation{Resource: resource, Ref: ref, Action: Create, Target: body, Verb: Post, Body: body, Options: options}
}

// NewReplace returns a Mutation that replaces live with target in a PUT request. The resourceVersion in target is the
// precondition.
func NewReplace(resource object.Resource, live, target object.Object, options Options) Mutation {
	m := newForExisting(resource, live, Update, Put)
	m.Target = target
	m.Body = target
	m.Options = options
	return m
}

// NewPatch returns a Mutation that sends the given patch unchanged.
func NewPatch(resource object.Resource, live object.Object, patchType types.PatchType, patch any, options Options) Mutation {
	m := newForExisting(resource, live, Update, Patch)
	m.PatchType = patchType
	m.Body = patch
	m.Options = options
	return m
}

// NewPatchFromDiff returns a Mutation that patches only the fields in which target differs from live. If resourceVersion
// is not empty, the server rejects the patch unless the object still has that version.
func NewPatchFromDiff(resource object.Resource, live, target object.Object, resourceVersion string, options Options) Mutation {
	from, to := WithoutServerNulls(live).Copy(), WithoutServerNulls(target).Copy()
	// The target may be based on a dry run's response, whose values for these server-managed fields must not get into
	// the patch.
	for _, key := range []string{"managedFields", "generation", "resourceVersion"} {
		if value, has := from.Lookup("metadata", key); has {
			to.Set(value, "metadata", key)
		} else {
			to.Delete("metadata", key)
		}
	}
	patchType, patch := merge.PatchBetween(from, to, resourceVersion)
	m := NewPatch(resource, live, patchType, patch, options)
	m.Target = target
	return m
}

// NewScale returns a Mutation that sets the replicas through the scale subresource, with resourceVersion as its
// precondition. target is the whole object after scaling.
func NewScale(resource object.Resource, live, target object.Object, replicas any, resourceVersion string, options Options) Mutation {
	patch := object.Object{"metadata": map[string]any{"resourceVersion": resourceVersion}, "spec": map[string]any{"replicas": replicas}}
	m := NewPatch(resource, live, types.MergePatchType, patch, options)
	m.Target = target
	m.Subresource = "scale"
	return m
}

// NewApply returns a Mutation that sends a server-side apply. live is nil if the object does not exist yet.
func NewApply(resource object.Resource, live, body object.Object, options Options) Mutation {
	m := NewPatch(resource, live, types.ApplyPatchType, body, options)
	m.Ref = resource.RefTo(body.Namespace(), body.Name())
	if live == nil {
		m.Action = Create
		m.Target = body
	}
	return m
}

// NewDelete returns a Mutation that deletes an object. The object's UID is always a precondition, so that neither a
// retry nor a race can delete a newer object with the same name.
func NewDelete(resource object.Resource, live object.Object, options metav1.DeleteOptions) Mutation {
	m := newForExisting(resource, live, Delete, Remove)
	m.DeleteOptions = *options.DeepCopy()
	if m.DeleteOptions.Preconditions == nil {
		m.DeleteOptions.Preconditions = &metav1.Preconditions{}
	}
	if uid := types.UID(live.UID()); m.DeleteOptions.Preconditions.UID == nil && uid != "" {
		m.DeleteOptions.Preconditions.UID = &uid
	}
	return m
}

func newForExisting(resource object.Resource, live object.Object, action Action, verb RequestVerb) Mutation {
	return Mutation{Resource: resource, Ref: resource.RefTo(live.Namespace(), live.Name()), Action: action, Live: live, Verb: verb}
}

// IsDeletion reports whether the write deletes or evicts the object.
func (m Mutation) IsDeletion() bool { return m.Verb == Remove || m.Verb == Evict }

// IsApply reports whether the write is a server-side apply.
func (m Mutation) IsApply() bool { return m.PatchType == types.ApplyPatchType }

// DeletesDependants reports whether the write is a deletion that also deletes the object's dependants. If no
// propagation policy is given, the server orphans the dependants of a Job, of a ReplicationController and of an object
// with the orphan finalizer.
func (m Mutation) DeletesDependants() bool {
	switch options := m.DeleteOptions; {
	case !m.IsDeletion():
		return false
	case options.PropagationPolicy != nil:
		return *options.PropagationPolicy != metav1.DeletePropagationOrphan
	case slices.Contains(m.Live.List("metadata", "finalizers"), any(metav1.FinalizerOrphanDependents)):
		return false
	case slices.Contains(m.Live.List("metadata", "finalizers"), any(metav1.FinalizerDeleteDependents)):
		return true
	}
	return m.Ref.GroupKind() != "Job.batch" && m.Ref.GroupKind() != "ReplicationController"
}

// SetsStatus reports whether the write itself changes the object's status. If it does not, any difference in the status
// after the write was made by a controller.
func (m Mutation) SetsStatus() bool {
	if m.Target != nil && m.Live != nil && m.Verb == Patch {
		return !object.Equal(WithoutServerNulls(m.Live)["status"], WithoutServerNulls(m.Target)["status"])
	}
	body, _ := m.Body.(object.Object)
	return body["status"] != nil || m.Subresource == "status"
}
