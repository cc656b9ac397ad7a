package plan

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// replaceablePodName returns the name under which the deletion of a controller-owned pod is planned, or "" for any other
// write. The pod may be replaced before the real run. A StatefulSet reuses the name, and for other controllers the
// result is a pattern such as "web-*".
func replaceablePodName(e journal.Entry) string {
	owners := e.Before.MapsAt("metadata", "ownerReferences")
	switch {
	case !e.IsDeletion || e.Ref.GroupKind() != "Pod" || len(owners) == 0:
		return ""
	case slices.ContainsFunc(owners, func(owner object.Object) bool { return owner.Kind() == "StatefulSet" }):
		return e.Ref.Name
	}
	return unknown.GeneratedNamePattern(e.Before)
}

// GeneratedNames gives objects that have a generateName the same names in the real run as they had in the approved preview.
type GeneratedNames struct {
	State KeyValueStore
	Task  journal.Task
	Item  int

	given []string
}

// plannedName is a name that was generated in the preview, with the task and the loop item that used it.
type plannedName struct {
	Name string `json:"name"`
	Task string `json:"task"`
	Item int    `json:"item"`
}

// NameFor returns a planned name for a generateName prefix, or "" if the plan has none. It prefers names that no earlier
// call has taken. A taken name can be returned again, because that call may have failed; if it succeeded, the guard or
// the server refuses the duplicate.
func (n *GeneratedNames) NameFor(base string) string {
	if n == nil {
		return ""
	}
	var pool []plannedName
	n.State.Get(generatedKey(n.Task.Host, base), &pool)
	pool = slices.DeleteFunc(pool, func(p plannedName) bool { return slices.Contains(n.given, p.Name) })
	if len(pool) == 0 {
		return ""
	}
	rank := func(p plannedName) (rank int) {
		for _, isWorse := range []bool{p.Task != n.Task.ID, n.State.Get("given/"+p.Name, new(bool)), p.Item != n.Item} {
			if rank *= 2; isWorse {
				rank++
			}
		}
		return rank
	}
	name := slices.MinFunc(pool, func(a, b plannedName) int { return rank(a) - rank(b) }).Name
	n.given = append(n.given, name)
	n.State.Put("given/"+name, true)
	return name
}
