package plan

import (
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// plannedName returns a pattern for a name that will differ in the real run, and otherwise the name.
// hasUnknownData says that the object's content will differ.
func (t *UnknownTracker) plannedName(e journal.Entry, hasUnknownData bool) string {
	name := e.Ref.Name
	isNew := e.Before == nil
	rendered, _ := t.Set.Of(e.Ref)
	base, isHashed := object.WithoutHash(name)
	isUnknown := t.Set.In(name)
	named := e.Before
	if isNew {
		named = e.Request.Object
	}
	switch generated := generatedPattern(named); {
	case !isNew && !e.Simulated: // The cluster has it by that name.
		return name
	case generated != "" && (isNew || isUnknown):
		return generated
	case rendered != name:
		return rendered
	case isHashed && (isNew && hasUnknownData || isUnknown):
		return base + "*"
	case isNew && (isUnknown || slices.Contains(pathNames(t.ignored), "metadata.name")):
		return "*"
	}
	return name
}

// generatedPattern returns the pattern of a name that the server has made up, or "".
func generatedPattern(o object.Object) string {
	const longestBase = 58
	base := o.String("metadata", "generateName")
	if base = base[:min(len(base), longestBase)]; base == "" || !strings.HasPrefix(o.Name(), base) {
		return ""
	}
	// A rollout gives a Deployment's pods another hash.
	if hash := o.Label("pod-template-hash"); hash != "" {
		base = strings.TrimSuffix(base, hash+"-")
	}
	return base + "*"
}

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
	return generatedPattern(e.Before)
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
