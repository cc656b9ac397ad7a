package reconcile

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// guards are the reasons not to prune an object that has left its set.
type guards struct {
	*run
	members map[string]object.Ref
	pods    map[string][]object.Object // by namespace
}

func (g guards) reasonToSpare(ctx context.Context, live object.Object) string {
	for _, guard := range []func(context.Context, object.Object) string{g.unplanned, g.holdsData, g.holdsMembers, g.controlled, g.mounted} {
		if reason := guard(ctx, live); reason != "" {
			return reason
		}
	}
	return ""
}

func (g guards) unplanned(_ context.Context, live object.Object) string {
	if _, planned := g.Expect[live.Ref().ID()]; g.Expect != nil && !planned {
		return "the plan does not delete it"
	}
	return ""
}

func (g guards) holdsData(_ context.Context, live object.Object) string {
	if slices.Contains(holdData, live.GroupKind()) && !slices.Contains(g.Prune.Kinds, live.Kind()) {
		return fmt.Sprintf("its data would go with it; add %s to prune_kinds to allow that", live.Kind())
	}
	return ""
}

// holdsMembers spares a namespace or CRD that would take part of the set with it.
func (g guards) holdsMembers(_ context.Context, live object.Object) string {
	holds := func(ref object.Ref) bool {
		if live.GroupKind() == object.CRD {
			return ref.GroupKind() == live.String("spec", "names", "kind")+"."+live.String("spec", "group")
		}
		return (live.GroupKind() == object.Namespace || live.GroupKind() == openShiftProject) && ref.Namespace == live.Name()
	}
	if holds(g.set.Parent) {
		return "it holds the record of the set"
	}
	if !slices.Contains(holdData, live.GroupKind()) {
		return ""
	}
	for _, member := range g.members {
		if holds(member) {
			return "it holds objects that are still in the set"
		}
	}
	return ""
}

// controlled spares a controller's child that took a member's name and inherited the label. What
// the set wrote itself has the label in one of the set's own managedFields entries.
func (g guards) controlled(_ context.Context, live object.Object) string {
	for _, entry := range live.Objects("metadata", "managedFields") {
		manager := entry.String("manager")
		ours := manager == cluster.FieldManager || entry.String("operation") == "Apply" && !hasController(live) || g.serverSide() && manager == g.ServerSide.FieldManager
		if ours && entry.Get("fieldsV1", "f:metadata", "f:labels", "f:"+object.PartOfSet) != nil {
			return ""
		}
	}
	if hasController(live) || live.GroupKind() == "Endpoints" {
		return "a controller made it, and it only inherited the set's label"
	}
	return ""
}

func hasController(o object.Object) bool {
	return slices.ContainsFunc(o.Objects("metadata", "ownerReferences"), func(owner object.Object) bool { return owner.Bool("controller") })
}

// mounted spares a ConfigMap or Secret with a hashed name while pods of the old rollout use it.
func (g guards) mounted(ctx context.Context, live object.Object) string {
	if live.GroupKind() != "ConfigMap" && live.GroupKind() != object.Secret || !regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`).MatchString(live.Name()) {
		return ""
	}
	pods, listed := g.pods[live.Namespace()]
	if !listed {
		var err error
		if pods, err = g.client.Find(ctx, cluster.MustBuiltin("Pod"), cluster.Query{Namespace: live.Namespace()}); err != nil {
			return fmt.Sprintf("pods may still use it, and they cannot be listed: %v", err)
		}
		g.pods[live.Namespace()] = pods
	}
	for _, pod := range pods {
		used := false // A hashed name can mean nothing else, wherever in the spec it stands.
		object.Rewrite(pod["spec"], func(scalar any) any {
			used = used || scalar == live.Name()
			return scalar
		})
		if phase := pod.String("status", "phase"); used && phase != "Succeeded" && phase != "Failed" {
			return fmt.Sprintf("the pod %s still uses it; a later run will prune it", pod.Name())
		}
	}
	return ""
}
