package plan

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// State holds a plan by object, and what a run has done of it. The tasks of a playbook share one, and
// each reads only what it needs, however large the plan is.
type State interface {
	Get(key string, into any) bool
	Put(key string, value any)
	// Save makes what has been put last. It also fails if an earlier Get could not read.
	Save() error
}

// Memory is a State for one process. With a parent, it starts from that and leaves it as it is.
type Memory struct {
	Parent State
	values map[string][]byte
}

// Get decodes the value of a key, and reports whether there is any.
func (m *Memory) Get(key string, into any) bool {
	if encoded, found := m.values[key]; found {
		return json.Unmarshal(encoded, into) == nil
	}
	return m.Parent != nil && m.Parent.Get(key, into)
}

// Put sets the value of a key.
func (m *Memory) Put(key string, value any) {
	if m.values == nil {
		m.values = map[string][]byte{}
	}
	m.values[key], _ = json.Marshal(value) // The values are plain data.
}

// Save reports whether the parent could be read.
func (m *Memory) Save() error {
	if m.Parent == nil {
		return nil
	}
	return m.Parent.Save()
}

const (
	clustersKey = "clusters"
	countKey    = "count"
)

// plannedKey is the same for all names of a kind that have a random part, and for all such namespaces.
func plannedKey(cluster string, ref object.Ref) string {
	for _, name := range []*string{&ref.Name, &ref.Namespace} {
		if unknown.IsPattern(*name) {
			*name = "*"
		}
	}
	return "planned/" + cluster + "/" + ref.ID()
}

func namedKey(cluster, name string) string              { return "named/" + cluster + "/" + name }
func generatedKey(host, base string) string             { return "generated/" + host + "/" + base }
func usedKey(number int) string                         { return "used/" + strconv.Itoa(number) }
func startKey(cluster string, ref object.Ref) string    { return "start/" + cluster + "/" + ref.ID() }
func creationKey(cluster string, ref object.Ref) string { return "created/" + cluster + "/" + ref.ID() }
func sendingKey(number int, host string) string {
	return "sending/" + strconv.Itoa(number) + "/" + host
}
func deletedKey(uid string) string { return "deleted/" + uid }

// numbered is a planned write with its place in the plan, from 1.
type numbered struct {
	Write
	Number int `json:"number"`
}

// Load puts a plan in a State, before a run under it. It adds to a plan that is there.
func (p *Plan) Load(state State) error {
	known, earlier := clusters{IDs: map[string]bool{}}, 0
	state.Get(clustersKey, &known)
	state.Get(countKey, &earlier)
	state.Put(countKey, earlier+len(p.Writes))
	known.Aliases = slices.CompactFunc(append(known.Aliases, p.Aliases...), func(a, b Alias) bool { return a.Address == b.Address })
	planned, generated := map[string][]numbered{}, map[string][]plannedName{}
	for i, w := range p.Writes {
		known.IDs[w.Cluster] = true
		key := plannedKey(w.Cluster, w.Ref)
		planned[key] = append(planned[key], numbered{w, earlier + i + 1})
		for _, name := range w.Cascade {
			state.Put(namedKey(w.Cluster, name), true)
		}
		if w.Removes && !w.Optional {
			state.Put(namedKey(w.Cluster, w.Ref.String()), true)
		}
		if w.Generated != nil {
			key := generatedKey(w.Task.Host, w.Generated.Base)
			generated[key] = append(generated[key], plannedName{w.Generated.Name, w.Task.ID, w.Item})
		}
	}
	for key, writes := range planned {
		var loaded []numbered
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
