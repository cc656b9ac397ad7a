package change

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// NetImpacts takes all of a run's changes to one object, in order, and returns the impact to report for each so that
// nothing is counted twice. A workload restarts once, from its first images to its last, and a recreated object exposes
// only what it did not expose before. It returns nil if the changes cannot be combined.
func (v DisplaySettings) NetImpacts(steps []mutation.Change) []Impact {
	first, last := steps[0], steps[len(steps)-1]
	if len(steps) == 1 || last.After == nil || !areConsecutive(steps) {
		return nil
	}
	net := mutation.ChangeBetween(first.Before, last.After)
	impacts := make([]Impact, len(steps))
	restartsAtSomeStep, leading := false, 0
	for i, step := range steps {
		if step.Before == nil && first.Before != nil {
			step.Before, step.Action = first.Before, mutation.Update
		}
		shown := v.show(step)
		impacts[i] = shown.Impact
		impacts[i].RestartsPods, impacts[i].Images = false, nil
		restartsAtSomeStep = restartsAtSomeStep || shown.RestartsPods
		if first.Before != nil && step.After != nil && (shown.RestartsPods || len(shown.Images) > 0 || stopsAllPods(steps[max(i-1, 0)])) {
			leading = i
		}
	}
	if first.Before != nil && slices.ContainsFunc(steps, stopsAllPods) {
		net.Action = mutation.Recreate
	}
	shown := v.show(net)
	impacts[leading].Images = shown.Images
	impacts[leading].RestartsPods = shown.RestartsPods ||
		restartsAtSomeStep && first.Before != nil && sharedReplicas(first.Before, last.After) > 0
	return impacts
}

// areConsecutive reports whether each change starts from the result of the previous one. That is false for Helm hooks,
// and in plain check mode, where every task starts from the live object.
func areConsecutive(steps []mutation.Change) bool {
	for i, step := range steps {
		if step.HookEvents != "" || i > 0 && !object.Equal(steps[i-1].After["spec"], step.Before["spec"]) {
			return false
		}
	}
	return true
}

func stopsAllPods(c mutation.Change) bool {
	return c.Action == mutation.Delete && !c.OrphansDependants || c.After != nil && replicasOf(c.After) == 0
}
