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

// Memory is what the writes of a dry run would have left. With a RunState, it starts from what the
// run's earlier tasks left there, and leaves its own. It is safe for concurrent use.
type Memory struct {
	shared *runfolder.RunState
	seed   assume.Seed

	mu      sync.Mutex
	entries map[string]*entry // by ID; nil for one that the shared state is known to lack
	kinds   map[string]bool   // the GroupKinds of the entries
	changes []mutation.Change // of this task
	clock   int64
	owners  map[string]bool // the UIDs whose deletion takes their dependants along
}

// entry is one object that a dry run has written.
type entry struct {
	Stored object.Object `json:"stored,omitempty"` // what the layer below has, or nil
	Now    object.Object `json:"now,omitempty"`    // nil if it has been deleted
	Fresh  bool          `json:"fresh,omitempty"`  // Now was created by the dry run, so the server knows nothing of it

	Written int64 `json:"written"`           // by the clock
	Deleted int64 `json:"deleted,omitempty"` // when it last was; a namespace or CRD then took its objects

	Applier     string        `json:"applier,omitempty"`     // the manager of the latest write, if that was a server-side apply
	BeforeApply object.Object `json:"beforeApply,omitempty"` // the state before that manager's applies
	// Applied is the latest body of each manager that has applied the object in the dry run.
	Applied map[string]object.Object `json:"applied,omitempty"`

	// Ref and Pods are set for a workload. Pods is what the writes have done to its pods and claims.
	Ref  object.Ref      `json:"ref,omitzero"`
	Pods *assume.History `json:"pods,omitempty"`

	manager *fieldmanager.Writer // set only while a server-side apply to a Fresh object is judged
}

// The keys of the shared state.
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

// NewMemory starts from what earlier tasks have left in a state, which may be nil.
func NewMemory(shared *runfolder.RunState) *Memory {
	state := memoryState{Kinds: map[string]bool{}, Owners: map[string]bool{}}
	shared.Get(stateKey, &state)
	return &Memory{
		shared: shared, seed: cmp.Or(state.Seed, assume.Seed(rand.Text())),
		entries: map[string]*entry{}, kinds: state.Kinds, clock: state.Clock, owners: state.Owners,
	}
}

// find needs the lock.
func (m *Memory) find(id string) *entry {
	e, known := m.entries[id]
	if !known {
		if e = new(entry); !m.shared.Get(objectKey+id, e) {
			e = nil
		}
		m.entries[id] = e
	}
	return e
}

// entry returns an object's own entry, whatever has become of its namespace or CRD.
func (m *Memory) entry(ref object.Ref) (entry, bool) {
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

// withPrefix returns the entries whose IDs start with a prefix, in the order of those.
func (m *Memory) withPrefix(prefix string) []entry {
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

// ofKind returns the entries of a GroupKind in a namespace or, with "", in all.
func (m *Memory) ofKind(groupKind, namespace string) []entry {
	if !m.hasKind(groupKind) {
		return nil
	}
	return m.withPrefix(strings.TrimSuffix(groupKind+"/"+namespace, "/") + "/")
}

// workloads returns the entries of the workloads whose pods the writes have changed, in a namespace or, with "", in all.
func (m *Memory) workloads(namespace string) (entries []entry) {
	for _, kind := range assume.WorkloadKinds {
		entries = append(entries, m.ofKind(kind, namespace)...)
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.Pods == nil || !e.Pods.Changed })
}

func (m *Memory) hasKind(groupKind string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.kinds[groupKind]
}

// takesDependants reports whether the object with a UID has been deleted in a way that does. With
// "", it asks whether any has.
func (m *Memory) takesDependants(uid string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.owners[uid] || uid == "" && len(m.owners) > 0
}

// earlier returns the changes so far. The hooks of other tasks are left out: they had other work.
func (m *Memory) earlier() []mutation.Change {
	var changes []mutation.Change
	if !m.shared.IsEmpty() {
		for _, e := range m.withPrefix("") {
			if (e.Stored != nil || e.Now != nil) && e.Now.Annotation(object.HelmHook) == "" {
				changes = append(changes, mutation.Between(e.Stored, e.Now))
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return append(changes, m.changes...)
}

// remember records that a write took an object from the state in e to now.
func (m *Memory) remember(e entry, write mutation.Mutation, now object.Object) {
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
		m.changes = append(m.changes, mutation.Between(e.Now, now))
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
	if write.Removes() {
		e.Deleted = m.clock
		e.Applied = nil
		if uid := e.Now.UID(); uid != "" && write.Cascades() {
			m.owners[uid] = true
		}
	}
	if m.shared != nil && !write.Record {
		if e.Pods = e.Pods.After(e.Now, now, write.Cascades(), time.Now()); e.Pods != nil {
			e.Ref = write.Ref
		}
	}
	e.Now = now
	m.entries[write.Ref.ID()] = &e
	m.kinds[write.Ref.GroupKind()] = true
	m.shared.Put(objectKey+write.Ref.ID(), &e)
	m.shared.Put(stateKey, memoryState{Clock: m.clock, Kinds: m.kinds, Owners: m.owners, Seed: m.seed})
}
