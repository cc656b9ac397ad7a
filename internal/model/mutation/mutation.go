// Package mutation describes writes as data: what is intended, what a Store answered, and what
// changed. Nothing here is masked, and nothing here does I/O.
package mutation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Action is what happens to an object, in the words that a reviewer approves.
type Action string

// The actions. Their text is part of the JSON output and of plans.
const (
	None     Action = ""
	Create   Action = "create"
	Update   Action = "update"
	Recreate Action = "recreate" // both the deletion and the creation that make one up
	Delete   Action = "delete"
)

// Past returns "created" for Create, and so on.
func (a Action) Past() string { return string(a) + "d" }

// Verb is how a Mutation is sent.
type Verb string

// The verbs.
const (
	Post   Verb = "post"
	Put    Verb = "put"
	Patch  Verb = "patch"
	Remove Verb = "remove"
	Evict  Verb = "evict"
)

// Mutation is one intended write. Each is safe to send twice: it either names the state that it
// was decided on, or has the same outcome again.
type Mutation struct {
	Resource object.Resource
	Ref      object.Ref
	Action   Action
	Live     object.Object // what was read; nil if there was nothing
	Target   object.Object // what it should become; nil for a deletion, and where only the server can tell

	Verb      Verb
	PatchType types.PatchType
	Body      any // any value that encodes as JSON; it holds the resourceVersion, if that is a precondition
	Options
	Deletion metav1.DeleteOptions // with its preconditions

	// Record marks a tool's own notes, such as a set's members or a Helm revision. They are no change.
	Record bool
	// For is the object that warnings are about, if Ref only stands in for it.
	For object.Ref
	// Undoes marks a write that takes back, after a failure, what the same task wrote.
	Undoes bool
	// AwaitsBudget marks an eviction that its writer repeats until a disruption budget allows it.
	AwaitsBudget bool
}

// Options are the server's options for a write.
type Options struct {
	FieldManager    string // Hawser's by default
	FieldValidation string // "Strict", "Warn" or "Ignore"; the server's default is "Warn"
	ForceConflicts  bool   // for a server-side apply
	Subresource     string
	Display
}

// Display is what a writer knows of how its write is to be shown. It changes nothing that is sent.
type Display struct {
	// Position orders a task's changes as the user wrote the objects, since concurrent writes end in any order.
	// The writes to one object at one position add up to one change.
	Position int `json:"position,omitempty"`
	// Ignored are the hidden fields that the definition does not set. A difference in them is no change.
	Ignored []object.Path `json:"ignored,omitempty"`
	// MayRecreate says that the writer deletes and creates the object if the server finds a field immutable.
	MayRecreate bool `json:"mayRecreate,omitempty"`
	// Notes are shown beside the change.
	Notes []string `json:"notes,omitempty"`
	// OfRelease marks a write that Helm makes.
	OfRelease bool `json:"ofRelease,omitempty"`
	// Hook has the events on which Helm runs the object, if it is a hook.
	Hook string `json:"hook,omitempty"`
	// EarlierHook is the hook as the previous revision wrote it. A diff starts from that, because a Job
	// that has run is full of the server's own fields.
	EarlierHook object.Object `json:"earlierHook,omitempty"`
}

// NewCreate posts an object.
func NewCreate(resource object.Resource, body object.Object, options Options) Mutation {
	ref := resource.Ref(body.Namespace(), body.Name())
	return Mutation{Resource: resource, Ref: ref, Action: Create, Target: body, Verb: Post, Body: body, Options: options}
}

// NewReplace puts target, which holds its own precondition, in the place of live.
func NewReplace(resource object.Resource, live, target object.Object, options Options) Mutation {
	m := about(resource, live, Update, Put)
	m.Target = target
	m.Body = target
	m.Options = options
	return m
}

// NewPatch sends a patch as it is.
func NewPatch(resource object.Resource, live object.Object, patchType types.PatchType, patch any, options Options) Mutation {
	m := about(resource, live, Update, Patch)
	m.PatchType = patchType
	m.Body = patch
	m.Options = options
	return m
}

// NewDifference sends what differs between live and target, on condition that the object is at a
// resourceVersion, if one is given.
func NewDifference(resource object.Resource, live, target object.Object, resourceVersion string, options Options) Mutation {
	from, to := WithoutEmptyFields(live).Copy(), WithoutEmptyFields(target).Copy()
	// A target that was built on a dry run's answer has that answer's bookkeeping.
	for _, key := range []string{"managedFields", "generation", "resourceVersion"} {
		if value, has := from.Lookup("metadata", key); has {
			to.Set(value, "metadata", key)
		} else {
			to.Delete("metadata", key)
		}
	}
	patchType, patch := merge.Diff(from, to, resourceVersion)
	m := NewPatch(resource, live, patchType, patch, options)
	m.Target = target
	return m
}

// NewScale sets the replicas through the scale subresource, on condition that the object is at a
// resourceVersion. target is the whole object afterwards.
func NewScale(resource object.Resource, live, target object.Object, replicas any, resourceVersion string, options Options) Mutation {
	patch := object.Object{"metadata": map[string]any{"resourceVersion": resourceVersion}, "spec": map[string]any{"replicas": replicas}}
	m := NewPatch(resource, live, types.MergePatchType, patch, options)
	m.Target = target
	m.Subresource = "scale"
	return m
}

// NewApply applies on the server's side, whether or not the object exists.
func NewApply(resource object.Resource, live, body object.Object, options Options) Mutation {
	m := NewPatch(resource, live, types.ApplyPatchType, body, options)
	m.Ref = resource.Ref(body.Namespace(), body.Name())
	if live == nil {
		m.Action = Create
		m.Target = body
	}
	return m
}

// NewDelete always names the UID that was read, so that neither a retry nor a race can take a
// successor of the same name.
func NewDelete(resource object.Resource, live object.Object, options metav1.DeleteOptions) Mutation {
	m := about(resource, live, Delete, Remove)
	m.Deletion = *options.DeepCopy()
	if m.Deletion.Preconditions == nil {
		m.Deletion.Preconditions = &metav1.Preconditions{}
	}
	if uid := types.UID(live.UID()); m.Deletion.Preconditions.UID == nil && uid != "" {
		m.Deletion.Preconditions.UID = &uid
	}
	return m
}

func about(resource object.Resource, live object.Object, action Action, verb Verb) Mutation {
	return Mutation{Resource: resource, Ref: resource.Ref(live.Namespace(), live.Name()), Action: action, Live: live, Verb: verb}
}

// Removes reports whether the object is gone afterwards.
func (m Mutation) Removes() bool { return m.Verb == Remove || m.Verb == Evict }

// IsApply reports whether it is a server-side apply.
func (m Mutation) IsApply() bool { return m.PatchType == types.ApplyPatchType }

// Cascades reports whether it is a deletion that takes the object's dependants with it. With no
// policy, the server orphans those of a Job, of a ReplicationController and of an object with the orphan finalizer.
func (m Mutation) Cascades() bool {
	switch options := m.Deletion; {
	case !m.Removes():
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

// SetsStatus reports whether the write asks for another status. Otherwise a status that differs
// afterwards is a controller's work.
func (m Mutation) SetsStatus() bool {
	if m.Target != nil && m.Live != nil && m.Verb == Patch {
		return !object.Equal(WithoutEmptyFields(m.Live)["status"], WithoutEmptyFields(m.Target)["status"])
	}
	body, _ := m.Body.(object.Object)
	return body["status"] != nil || m.Subresource == "status"
}
