// Package schedule decides the order in which objects are written, and which can be written concurrently. It does no
// I/O.
package schedule

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// MaxObjectsWrittenSequentially is the largest number of objects that are written one at a time. As in kubernetes.core,
// an error then stops all later objects.
const MaxObjectsWrittenSequentially = 10

// Entry is one object to schedule.
type Entry struct {
	object.Ref
	Served     bool // the server already serves this kind
	Definition object.Object
}

// OrderConstraints holds the constraints on the order of the writes.
type OrderConstraints struct {
	Deleting   bool
	Sequential bool // write one object at a time, in the order given
	Unordered  bool // the order given has no meaning, as for pruned objects
}

// OrderedBatches returns the indexes of the entries, in groups. The entries of a group may be written concurrently, and
// each group starts when the previous group has finished.
func OrderedBatches(entries []Entry, constraints OrderConstraints) [][]int {
	few := len(entries) <= MaxObjectsWrittenSequentially && !constraints.Unordered
	if constraints.Sequential || few && !outOfOrder(entries, constraints.Deleting) {
		written := make([]int, len(entries))
		for i := range written {
			written[i] = i
		}
		return singletons(written)
	}
	stages := inStages(entries, constraints.Deleting)
	if few {
		return singletons(slices.Concat(stages...))
	}
	return stages
}

func singletons(indexes []int) [][]int { return slices.Collect(slices.Chunk(indexes, 1)) }

func inStages(entries []Entry, deleting bool) [][]int {
	members := map[stage][]int{}
	for i, entry := range entries {
		s := stageOf(entry)
		members[s] = append(members[s], i)
	}
	order := creationOrder
	if deleting {
		order = deletionOrder
	}
	var stages [][]int
	for _, s := range order {
		if len(members[s]) > 0 {
			stages = append(stages, members[s])
		}
	}
	return stages
}

// outOfOrder reports whether an entry comes before another entry that it depends on, such as an object before its
// namespace.
func outOfOrder(entries []Entry, deleting bool) bool {
	mustFollow := dependsOn
	if deleting {
		mustFollow = mustBeDeletedAfter
	}
	for i, earlier := range entries {
		if slices.ContainsFunc(entries[i+1:], func(later Entry) bool { return mustFollow(earlier, later) }) {
			return true
		}
	}
	return false
}

// dependsOn reports whether the server may reject e unless other is written first.
func dependsOn(e, other Entry) bool {
	switch {
	case contains(other, e):
		return true
	case stageOf(e) == webhookKinds:
		return stageOf(other) != webhookKinds
	case e.GroupKind() == "Pod":
		return slices.Contains([]string{"ServiceAccount", "PriorityClass", "RuntimeClass", "LimitRange"}, other.Kind)
	// The server checks a binding against its role, to prevent privilege escalation.
	case e.Kind == "RoleBinding" || e.Kind == "ClusterRoleBinding":
		return other.Kind == e.Definition.String("roleRef", "kind") && other.Name == e.Definition.String("roleRef", "name")
	}
	return false
}

// mustBeDeletedAfter reports whether e should be deleted only after other.
func mustBeDeletedAfter(e, other Entry) bool {
	return contains(e, other) || stageOf(other) == customKinds && stageOf(e) != customKinds
}

func contains(holder, e Entry) bool {
	switch holder.GroupKind() {
	case object.CRD:
		return !e.Served || e.GroupKind() == object.GroupKindOfCRD(holder.Definition)
	case object.Namespace, object.Project, object.ProjectRequest:
		return e.Namespace == holder.Name
	}
	return false
}
