package plan

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/unknown"
)

// replaceablePod returns the name under which the removal of a controller's pod is planned, or "" for
// any other write. The real run may meet a successor: by the same name in a StatefulSet, else by another.
func replaceablePod(e journal.Entry) string {
	owners := e.Before.Objects("metadata", "ownerReferences")
	switch {
	case !e.Removes || e.Ref.GroupKind() != "Pod" || len(owners) == 0:
		return ""
	case slices.ContainsFunc(owners, func(owner object.Object) bool { return owner.Kind() == "StatefulSet" }):
		return e.Ref.Name
	}
	return unknown.GeneratedName(e.Before)
}

// Names gives a task's objects with a generateName the names that its plan has for them.
type Names struct {
	State State
	Task  journal.Task
	Item  int

	given []string
}

// plannedName is a generated name, and the call that had it in the preview.
type plannedName struct {
	Name string `json:"name"`
	Task string `json:"task"`
	Item int    `json:"item"`
}

// For returns a name with a base, or "" if the plan has none. A name that an earlier call took comes
// last: that call may have failed, and otherwise the guard or the server refuses a second object.
func (n *Names) For(base string) string {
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
