package reconcile

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/object"
)

// A stage holds objects that need only those of earlier stages.
type stage int

const (
	foundations stage = iota
	prerequisites
	builtinKinds
	customKinds
	interceptors // last, so that they cannot refuse what their own server needs
)

var (
	creationOrder = []stage{foundations, prerequisites, builtinKinds, customKinds, interceptors}
	// Custom resources go first, while their controllers and webhooks still answer.
	deletionOrder = []stage{customKinds, interceptors, builtinKinds, prerequisites, foundations}

	prerequisiteKinds = []string{
		"ServiceAccount", "ResourceQuota", "LimitRange", "ConfigMap", "Secret", "PersistentVolume", "PersistentVolumeClaim",
		"IngressClass.networking.k8s.io", "PodSecurityPolicy.policy", "DeviceClass.resource.k8s.io",
	}
	prerequisiteGroups = []string{"rbac.authorization.k8s.io", "storage.k8s.io", "scheduling.k8s.io", "node.k8s.io"}
	interceptorGroups  = []string{"admissionregistration.k8s.io", "apiregistration.k8s.io"}
	otherBuiltinGroups = []string{
		"networking.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "certificates.k8s.io",
		"authentication.k8s.io", "authorization.k8s.io", "flowcontrol.apiserver.k8s.io", "resource.k8s.io",
	}
)

func stageOf(it *item) stage {
	groupKind, group := it.Ref.GroupKind(), it.Ref.Group()
	switch {
	case it.resource.Kind == "":
		return customKinds
	case groupKind == object.Namespace, groupKind == object.CRD, groupKind == openShiftProject:
		return foundations
	case slices.Contains(prerequisiteKinds, groupKind), slices.Contains(prerequisiteGroups, group):
		return prerequisites
	case slices.Contains(interceptorGroups, group):
		return interceptors
	case !strings.Contains(group, "."), slices.Contains(otherBuiltinGroups, group):
		return builtinKinds
	}
	return customKinds
}

// inOrder works on items as written if the options ask for that, and otherwise in stages.
func (r *run) inOrder(ctx context.Context, items []*item, state State) {
	if len(items) == 1 || r.Concurrency == 1 || r.Wait != nil && !r.Wait.Together {
		for i := range items {
			r.together(ctx, items[i:i+1], state)
		}
		return
	}
	r.resolveAll(ctx, items)
	stages := map[stage][]*item{}
	for _, it := range items {
		stages[stageOf(it)] = append(stages[stageOf(it)], it)
	}
	order := creationOrder
	if state == Absent {
		order = deletionOrder
	}
	for _, s := range order {
		r.together(ctx, stages[s], state)
	}
}

// resolveAll resolves what it can, asking about each kind once, and returns the failures by item.
func (r *run) resolveAll(ctx context.Context, items []*item) map[*item]error {
	failures, byKind := map[*item]error{}, map[object.Ref]error{}
	for _, it := range items {
		if it.Started {
			continue
		}
		kind := object.Ref{APIVersion: it.definition().APIVersion(), Kind: it.definition().Kind()}
		if byKind[kind] == nil {
			byKind[kind] = r.resolve(ctx, it)
		}
		if byKind[kind] != nil {
			failures[it] = byKind[kind]
		}
	}
	return failures
}

// together works on items at once, except that those for one object keep their order.
func (r *run) together(ctx context.Context, items []*item, state State) {
	if r.stopped.Load() {
		return
	}
	// Again, because an earlier stage may have brought the kinds.
	failures := r.resolveAll(ctx, items)
	var chains [][]*item
	chainOf := map[string]int{}
	for _, it := range items {
		if err := failures[it]; err != nil {
			r.unresolved(ctx, it, state, err)
		}
		if it.Started {
			continue
		}
		if id := it.Ref.ID(); it.Ref.Name != "" {
			it.previous, r.latest[id] = r.latest[id], it
			if i, seen := chainOf[id]; seen {
				chains[i] = append(chains[i], it)
				continue
			}
			chainOf[id] = len(chains)
		}
		chains = append(chains, []*item{it})
	}
	r.readInBulk(ctx, chains)
	each(chains, r.Concurrency, func(chain []*item) {
		for _, it := range chain {
			r.work(ctx, it, state)
		}
	})
}

// unresolved settles an item whose kind was not found, unless a dry run can predict it.
func (r *run) unresolved(ctx context.Context, it *item, state State, err error) {
	if cluster.IsNotServed(err) && state == Absent {
		it.Method = "delete"
		err = r.client.ConfirmUnserved(ctx, it.definition().APIVersion(), it.definition().Kind())
	} else if cluster.IsNotServed(err) && r.DryRun {
		if err = r.assumeServed(ctx, it, err); err == nil {
			return
		}
	}
	if it.Started = true; err != nil {
		r.fail(it, "find", err)
	}
}

// each calls do for every element, on at most limit goroutines, and starts them in order.
func each[T any](elements []T, limit int, do func(T)) {
	queue := make(chan T, len(elements))
	for _, element := range elements {
		queue <- element
	}
	close(queue)
	var workers sync.WaitGroup
	for range min(limit, len(elements)) {
		workers.Go(func() {
			for element := range queue {
				do(element)
			}
		})
	}
	workers.Wait()
}
