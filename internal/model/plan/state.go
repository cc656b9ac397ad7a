package plan

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// KeyValueStore is a key-value store for the approved plan and the run's progress through it. All tasks of a playbook
// share one State. The plan is stored by object, so that a task reads only the part it needs.
type KeyValueStore interface {
	Get(key string, into any) bool
	Put(key string, value any)
	// Save persists the values that were Put. It also returns an error if an earlier Get failed to read.
	Save() error
}

// InMemoryStore is an in-memory KeyValueStore. If Parent is set, reads fall back to the parent, and writes never modify it.
type InMemoryStore struct {
	Parent KeyValueStore
	values map[string][]byte
}

// Get decodes the value of a key into into, and reports whether the key exists.
func (m *InMemoryStore) Get(key string, into any) bool {
	if encoded, found := m.values[key]; found {
		return json.Unmarshal(encoded, into) == nil
	}
	return m.Parent != nil && m.Parent.Get(key, into)
}

// Put sets the value of a key.
func (m *InMemoryStore) Put(key string, value any) {
	if m.values == nil {
		m.values = map[string][]byte{}
	}
	m.values[key], _ = json.Marshal(value) // The values are plain data, so encoding them cannot fail.
}

// Save returns any error that occurred in reading from the parent. A Memory itself persists nothing.
func (m *InMemoryStore) Save() error {
	if m.Parent == nil {
		return nil
	}
	return m.Parent.Save()
}

const (
	clustersKey = "clusters"
	countKey    = "count"
)

// plannedKey returns the KeyValueStore key for the planned writes to an object. Any name or namespace with a random part is
// stored under "*".
func plannedKey(cluster string, ref object.Ref) string {
	for _, name := range []*string{&ref.Name, &ref.Namespace} {
		if unknown.IsNamePattern(*name) {
			*name = "*"
		}
	}
	return "planned/" + cluster + "/" + ref.ID()
}

func approvedDeletionKey(cluster, name string) string   { return "named/" + cluster + "/" + name }
func generatedKey(host, base string) string             { return "generated/" + host + "/" + base }
func usedKey(number int) string                         { return "used/" + strconv.Itoa(number) }
func startKey(cluster string, ref object.Ref) string    { return "start/" + cluster + "/" + ref.ID() }
func creationKey(cluster string, ref object.Ref) string { return "created/" + cluster + "/" + ref.ID() }
func sendingKey(number int, host string) string {
	return "sending/" + strconv.Itoa(number) + "/" + host
}
func deletedKey(uid string) string { return "deleted/" + uid }

// numberedWrite is a planned write with its position in the plan, counting from 1.
type numberedWrite struct {
	PlannedWrite
	Number int `json:"number"`
}

// StoreIn stores the plan in a KeyValueStore, for the guards of a run to read. If the KeyValueStore already has a plan,
// this plan's writes are added to it.
func (p *Plan) StoreIn(state KeyValueStore) error {
	known, earlier := clusters{IDs: map[string]bool{}}, 0
	state.Get(clustersKey, &known)
	state.Get(countKey, &earlier)
	state.Put(countKey, earlier+len(p.Writes))
	known.Aliases = slices.CompactFunc(append(known.Aliases, p.ClusterAliases...), func(a, b ClusterAlias) bool {
		return a.Address == b.Address
	})
	planned, generated := map[string][]numberedWrite{}, map[string][]plannedName{}
	for i, w := range p.Writes {
		known.IDs[w.Cluster] = true
		key := plannedKey(w.Cluster, w.Ref)
		planned[key] = append(planned[key], numberedWrite{w, earlier + i + 1})
		for _, name := range w.Dependants {
			state.Put(approvedDeletionKey(w.Cluster, name), true)
		}
		if w.IsDeletion && !w.Optional {
			state.Put(approvedDeletionKey(w.Cluster, w.Ref.String()), true)
		}
		if w.Generated != nil {
			key := generatedKey(w.Task.Host, w.Generated.Base)
			generated[key] = append(generated[key], plannedName{w.Generated.Name, w.Task.ID, w.Item})
		}
	}
	for key, writes := range planned {
		var loaded []numberedWrite
		state.Get(key, &loaded)
		state.Put(key, append(loaded, writes...))
	}
	for key, names := range generated {
		var loaded []plannedName
		state.Get(key, &loaded)
		state.Put(key, append(names, loaded...))
	}
	state.Put(clustersKey, known)
	return state.Save()
}
