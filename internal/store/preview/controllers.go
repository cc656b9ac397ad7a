package preview

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/assume"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
)

// controllerChanges holds the pods or claims that workload controllers would create and delete after the previewed writes.
type controllerChanges struct {
	workloads []assume.Workload
	added     []object.Object
	keptPods  map[string]bool // the UIDs of the live and previewed pods that those workloads keep
}

func (w controllerChanges) deletes(pod object.Object) bool {
	return !w.keptPods[pod.UID()] && slices.ContainsFunc(w.workloads, func(workload assume.Workload) bool { return workload.OwnsPod(pod) })
}

// controllersAffect reports, without a request, whether a controller may create or delete objects of a kind in a
// namespace. It is false within a single task or command, where controllers have no time to react.
func (l *Layer) controllersAffect(groupKind, namespace string) bool {
	if l.previewed.shared == nil || groupKind != "Pod" && groupKind != object.PersistentVolumeClaim {
		return false
	}
	workloads := l.previewed.workloads(namespace)
	return slices.ContainsFunc(workloads, func(e entry) bool { return groupKind == "Pod" || len(e.Pods.Claims) > 0 }) ||
		groupKind == "Pod" && len(l.workloadsMissingPods(namespace)) > 0
}

func (l *Layer) controllerChanges(ctx context.Context, resource object.Resource, query cluster.Query) (found controllerChanges) {
	if !l.controllersAffect(resource.GroupKind(), query.Namespace) {
		return found
	}
	found.keptPods = map[string]bool{}
	for _, workload := range l.workloads(ctx, query) {
		if resource.GroupKind() == object.PersistentVolumeClaim {
			l.addClaims(ctx, &found, workload, query)
		} else {
			l.addPods(ctx, &found, workload)
		}
	}
	return found
}

// workloadsMissingPods returns the workloads that have lost a live pod to a previewed deletion or eviction.
func (l *Layer) workloadsMissingPods(namespace string) (refs []object.Ref) {
	for _, e := range l.previewed.ofKind("Pod", namespace) {
		if ref, found := assume.WorkloadOf(e.Stored); found && e.Deleted > 0 && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// workloads returns the workloads whose pods the preview has changed. If the query has a name, only workloads that
// could have created an object with that name are returned.
func (l *Layer) workloads(ctx context.Context, query cluster.Query) (found []assume.Workload) {
	refs := l.workloadsMissingPods(query.Namespace)
	for _, e := range l.previewed.workloads(query.Namespace) {
		if !slices.Contains(refs, e.Ref) {
			refs = append(refs, e.Ref)
		}
	}
	for _, ref := range refs {
		if query.Name == "" || mayBeNamedAfter(query.Name, ref.Name) {
			if workload, isKnown := l.workload(ctx, ref); isKnown {
				found = append(found, workload)
			}
		}
	}
	return found
}

// mayBeNamedAfter reports whether a pod's or claim's name could come from a workload's name. The server truncates a
// long generateName, so only the start of the workload's name is compared.
func mayBeNamedAfter(name, workload string) bool {
	const longestPrefix = 58
	return strings.Contains(name, workload[:min(len(workload), longestPrefix)])
}

func (l *Layer) workload(ctx context.Context, ref object.Ref) (_ assume.Workload, isKnown bool) {
	resource := object.MustBuiltinResource(ref.Kind)
	e, remembered := l.previewed.entry(ref)
	now, err := l.get(ctx, resource, cluster.Query{Namespace: ref.Namespace, Name: ref.Name})
	history := cmp.Or(e.Pods, assume.NewPodHistory(now))
	if l.containerDeletedAt(resource, ref.Namespace) > e.Written {
		history = &assume.PodHistory{}
	}
	return assume.Workload{
		Ref: ref, Object: now, History: history, WrittenAt: e.Written, Seed: l.previewed.seed,
		Nodes: func() []object.Object { return l.nodes(ctx) },
		DeletedAt: func(ref object.Ref) int64 {
			e, _ := l.previewed.entry(ref)
			return e.Deleted
		},
	}, err == nil && (remembered || now != nil)
}

// addPods adds the pods that a workload's controller would create, and records those that it would keep. If the
// workload's live pods are needed and cannot be listed, nothing is assumed about it.
func (l *Layer) addPods(ctx context.Context, found *controllerChanges, workload assume.Workload) {
	var live cluster.Page[object.Object]
	if workload.History.SurvivingLivePods > 0 && workload.OwnerOfRunningPods() != nil {
		query := cluster.Query{Namespace: workload.Ref.Namespace, LabelSelector: ready.LabelSelectorOf(workload.OwnerOfRunningPods()),
			DropWarnings: true}
		var err error
		if live, err = l.below.Page(ctx, object.MustBuiltinResource("Pod"), query, cluster.PageCursor{}); err != nil {
			return
		}
	}
	found.workloads = append(found.workloads, workload)
	kept, added := workload.KeptAndNewPods(live.Items)
	for _, pod := range kept {
		found.keptPods[pod.UID()] = true
	}
	for _, pod := range added {
		e, _ := l.previewed.entry(pod.Ref())
		if written := l.current(ctx, object.MustBuiltinResource("Pod"), e); written.UID() == pod.UID() {
			found.keptPods[pod.UID()] = true
		} else if written == nil || workload.OwnsPod(written) {
			found.added = append(found.added, pod)
		}
	}
}

func (l *Layer) addClaims(ctx context.Context, found *controllerChanges, workload assume.Workload, query cluster.Query) {
	for _, claim := range workload.SimulatedClaims() {
		if query.Name != "" && query.Name != claim.Name() {
			continue
		}
		byName := cluster.Query{Namespace: claim.Namespace(), Name: claim.Name(), MetadataOnly: true}
		if existing, err := l.get(ctx, object.MustBuiltinResource(object.PersistentVolumeClaim), byName); existing == nil && err == nil {
			found.added = append(found.added, claim)
		}
	}
}

// nodes lists the cluster's nodes once. If the user may not list nodes, the result is empty, and assumed pods get
// made-up node names.
func (l *Layer) nodes(ctx context.Context) []object.Object {
	l.listingNodes.Do(func() {
		page, _ := l.page(ctx, object.MustBuiltinResource("Node"), cluster.Query{DropWarnings: true}, cluster.PageCursor{})
		l.listedNodes = page.Items
	})
	return l.listedNodes
}
