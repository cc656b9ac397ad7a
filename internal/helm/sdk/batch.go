package sdk

import (
	"cmp"

	"helm.sh/helm/v4/pkg/kube"

	"github.com/hawser-k8s/hawser/internal/engine/schedule"
	"github.com/hawser-k8s/hawser/internal/store"
)

// concurrency is the number of objects of one kind that are written at once.
const concurrency = 32

// byKind splits a list into consecutive groups of one kind, so that Helm's order between kinds is kept.
func byKind(resources kube.ResourceList) []kube.ResourceList {
	var runs []kube.ResourceList
	for i, info := range resources {
		if i == 0 || info.Mapping.GroupVersionKind.Kind != resources[i-1].Mapping.GroupVersionKind.Kind {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], info)
	}
	return runs
}

func (s *session) prepare(all kube.ResourceList) error {
	if err := cmp.Or(s.interrupted(), s.failed(s.records.changedErr)); err != nil {
		return err
	}
	s.progress.expect(targetsOf(all), s.hooks.eventsOf(all))
	s.bridge.Prefetch(targetsOf(all))
	return nil
}

// writeAll creates, updates or deletes objects of one kind concurrently. For each object it returns what the write
// function returned: whether the object did not exist before the write, which only an update reports, and the error.
func writeAll(objects kube.ResourceList, write writeFunc) (missing []bool, errs []error) {
	missing, errs = make([]bool, len(objects)), make([]error, len(objects))
	schedule.RunSequencesConcurrently(sequencesOf(objects), concurrency, func(i int, final bool) bool {
		missing[i], errs[i] = write(objects[i])
		return !final && store.IsRejectedByValidation(errs[i])
	})
	return missing, errs
}

// sequencesOf groups the indexes of a list by object, so that several documents for the same object are written in order.
func sequencesOf(objects kube.ResourceList) [][]int {
	var chains [][]int
	chainOf := map[string]int{}
	for i, info := range objects {
		id := addressOf(info).ID()
		if _, seen := chainOf[id]; !seen {
			chainOf[id] = len(chains)
			chains = append(chains, nil)
		}
		chains[chainOf[id]] = append(chains[chainOf[id]], i)
	}
	return chains
}
