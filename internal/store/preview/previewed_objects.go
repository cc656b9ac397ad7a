package preview

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/fieldmanager"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
)

// PreviewedObjects holds the objects as the previewed writes would have left them. With a SharedValues, it is shared
// with the other tasks of the run. It is safe for concurrent use.
type PreviewedObjects struct {
	shared *runfolder.SharedValues
	seed   assume.Seed

	mu      sync.Mutex
	entries map[string]*entry // by object ID; nil means that the shared state was checked and has no entry
	kinds   map[string]bool   // the GroupKinds that have entries
	changes []mutation.Change // the changes that this task has previewed
	clock   int64
	owners  map[string]bool // the UIDs of the objects that were deleted together with their dependants
}

// entry is the state of one object that the preview has written.
type entry struct {
	Stored object.Object `json:"stored,omitempty"` // the object in the layer below, or nil
	Now    object.Object `json:"now,omitempty"`    // the object after the previewed writes, or nil if it was deleted
	Fresh  bool          `json:"fresh,omitempty"`  // the preview created the object, so the server does not have it

	Written int64 `json:"written"`           // the value of PreviewedObjects.clock at the latest write
	Deleted int64 `json:"deleted,omitempty"` // the clock at the latest deletion, which emptied a namespace or CRD

	Applier     string        `json:"applier,omitempty"`     // the latest write's field manager, if it was a server-side apply
	BeforeApply object.Object `json:"beforeApply,omitempty"` // the object before that manager's applies
	// Applied holds the latest body that each field manager has applied to the object in the preview.
	Applied map[string]object.Object `json:"applied,omitempty"`

	// Ref and Pods are set for a workload. Pods records how the previewed writes affect its pods and claims.
	Ref  object.Ref         `json:"ref,omitzero"`
	Pods *assume.PodHistory `json:"pods,omitempty"`

	manager *fieldmanager.Writer // set only while a server-side apply to a Fresh object is previewed
}

// The keys under which a PreviewedObjects saves itself in the run's shared state.
const (
	objectKey = "object/"
	stateKey  = "state"
)

type memoryState struct {
	Clock  int64           `json:"clock"`
	Kinds  map[string]bool `json:"kinds"`
	Owners map[string]bool `json:"owners"`
	Seed   assume.Seed     `json:"seed"`
}

// NewPreviewedObjects returns a PreviewedObjects that starts with the writes that earlier tasks saved in shared. shared
// may be nil.
func NewPreviewedObjects(shared *runfolder.SharedValues) *PreviewedObjects {
	state := memoryState{Kinds: map[string]bool{}, Owners: map[string]bool{}}
	shared.Get(stateKey, &state)
	return &PreviewedObjects{
		shared: shared, seed: cmp.Or(state.Seed, assume.Seed(rand.Text())),
		entries: map[string]*entry{}, kinds: state.Kinds, clock: state.Clock, owners: state.Owners,
	}
}

// find returns an object's entry, loading it from the shared state if needed. The caller holds the lock.
func (m *PreviewedObjects) find(id string) *entry {
	e, known := m.entries[id]
	if !known {
		if e = new(entry); !m.shared.Get(objectKey+id, e) {
			e = nil
		}
		m.entries[id] = e
	}
	return e
}

// entry returns an object's entry. It does not check whether the object's namespace or CRD has been deleted since.
func (m *PreviewedObjects) entry(ref object.Ref) (entry, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.kinds[ref.GroupKind()] {
		return entry{}, false
	}
	if e := m.find(ref.ID()); e != nil {
		return *e, true
	}
	return entry{}, false
}

// withPrefix returns the entries whose IDs start with prefix, sorted by ID.
func (m *PreviewedObjects) withPrefix(prefix string) []entry {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range m.shared.Keys(objectKey + prefix) {
		m.find(strings.TrimPrefix(key, objectKey))
	}
	var ids []string
	for id, e := range m.entries {
		if e != nil && strings.HasPrefix(id, prefix) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	entries := make([]entry, len(ids))
	for i, id := range ids {
		entries[i] = *m.entries[id]
	}
	return entries
}

// ofKind returns the entries of a GroupKind in a namespace, or in all namespaces if namespace is empty.
func (m *PreviewedObjects) ofKind(groupKind, namespace string) []entry {
	if !m.hasKind(groupKind) {
		return nil
	}
	return m.withPrefix(strings.TrimSuffix(groupKind+"/"+namespace, "/") + "/")
}

// workloads returns the entries of the workloads whose pods the previewed writes change. An empty namespace means all
// namespaces.
func (m *PreviewedObjects) workloads(namespace string) (entries []entry) {
	for _, kind := range assume.WorkloadKinds {
		entries = append(entries, m.ofKind(kind, namespace)...)
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.Pods == nil || !e.Pods.PodsChanged })
}

func (m *PreviewedObjects) hasKind(groupKind string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.kinds[groupKind]
}

// wasDeletedWithDependants reports whether the object with this UID was deleted together with its dependants, rather than
// orphaning them. With an empty UID, it reports whether any object was.
func (m *PreviewedObjects) wasDeletedWithDependants(uid string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.owners[uid] || uid == "" && len(m.owners) > 0
}

// changesSoFar returns the changes that have been previewed so far. Helm hooks of earlier tasks are left out, because they
// ran for another release or revision.
func (m *PreviewedObjects) changesSoFar() []mutation.Change {
	var changes []mutation.Change
	if !m.shared.IsEmpty() {
		for _, e := range m.withPrefix("") {
			if (e.Stored != nil || e.Now != nil) && e.Now.Annotation(object.HelmHookAnnotation) == "" {
				changes = append(changes, mutation.ChangeBetween(e.Stored, e.Now))
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return append(changes, m.changes...)
}

// remember records a previewed write. e is the object's entry before the write, and now is the object after it.
func (m *PreviewedObjects) remember(e entry, write mutation.Mutation, now object.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !write.IsApply() {
		e.Applier = ""
		e.BeforeApply = nil
	} else if e.Applier != write.FieldManager {
		e.Applier = write.FieldManager
		e.BeforeApply = e.Now
	}
	if e.Now != nil || now != nil {
		m.changes = append(m.changes, mutation.ChangeBetween(e.Now, now))
	}
	m.clock++
	e.Fresh = e.Fresh || e.Now == nil
	e.Written = m.clock
	if body, _ := write.Body.(object.Object); write.IsApply() {
		applied := map[string]object.Object{}
		maps.Copy(applied, e.Applied)
		applied[write.FieldManager] = body
		e.Applied = applied
	}
	if write.IsDeletion() {
		e.Deleted = m.clock
		e.Applied = nil
		if uid := e.Now.UID(); uid != "" && write.DeletesDependants() {
			m.owners[uid] = true
		}
	}
	if m.shared != nil && !write.IsBookkeeping {
		if e.Pods = e.Pods.WithWrite(e.Now, now, write.DeletesDependants(), time.Now()); e.Pods != nil {
			e.Ref = write.Ref
		}
	}
	e.Now = now
	m.entries[write.Ref.ID()] = &e
	m.kinds[write.Ref.GroupKind()] = true
	m.shared.Put(objectKey+write.Ref.ID(), &e)
	m.shared.Put(stateKey, memoryState{Clock: m.clock, Kinds: m.kinds, Owners: m.owners, Seed: m.seed})
}
