package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
)

// MismatchError is the error for a new preview that no longer matches the approved plan. It lists each difference.
type MismatchError struct{ Differences []string }

func (m *MismatchError) Error() string {
	return "the preview is no longer what the plan has, so nothing was written; make a new plan:\n  " + strings.Join(m.Differences, "\n  ")
}

// CheckPreview checks the writes of a new preview against the plan, with the same Guard as the real run uses. It returns a
// [*Mismatch] if a write would be refused, or if a planned write would no longer be made.
func (p *Plan) CheckPreview(now *journal.Journal) error {
	state := &InMemoryStore{}
	if err := p.StoreIn(state); err != nil {
		return err
	}
	var lines []string
	matched := map[int]bool{}
	allowed := p.AllowedTasks()
	for _, call := range now.Calls {
		guards := map[journal.ClusterIdentity]*Guard{}
		for _, e := range plannableEntries(call) {
			if guards[e.Cluster] == nil {
				guards[e.Cluster] = NewGuard(state, e.Cluster,
					GuardedTask{Task: call.Task, NotReachedByPreview: !allowed.Allows(call.Task)})
			}
			if refusal := p.replay(guards[e.Cluster], e, matched); refusal != nil {
				lines = append(lines, describeRefusal(call.Task, e, refusal))
			}
		}
		matchNoOpUpdates(state, call, matched)
	}
	for i, w := range p.Writes {
		if !matched[i+1] && !w.Optional && !w.MayBeUnnecessary {
			lines = append(lines, describeMissingWrite(w))
		}
	}
	if lines = slices.Compact(slices.Concat(p.stageEndDifference(now), lines, p.unplannedTasks(now))); len(lines) > 0 {
		return &MismatchError{lines}
	}
	return nil
}

func describeRefusal(task journal.Task, e journal.Entry, refusal *RefusalError) string {
	// A plan without tasks contains its manifests, so the difference can only come from a change in the cluster.
	if task.Name == "" && refusal.liveChange != "" {
		return fmt.Sprintf("%s %s: %s", e.Ref, refusal.liveChange, refusal.Reason)
	}
	actual := targetAndAction(e)
	actual.Task = task
	return fmt.Sprintf("%s: %s", actual, refusal.Reason)
}

// describeMissingWrite describes a planned write that the new preview does not make.
func describeMissingWrite(w PlannedWrite) string {
	// A plan without tasks contains its manifests, so someone else must have created the object.
	if w.Task.Name == "" && w.Action == mutation.Create {
		return fmt.Sprintf("%s has appeared: the plan has it created, which would no longer happen", w.Ref)
	}
	return fmt.Sprintf("%s: it is in the plan, and would no longer happen", w)
}

// replay passes one previewed write through the guard, and returns why it is not in the plan, or nil. It adds the
// number of the matching planned write to matched.
func (p *Plan) replay(g *Guard, e journal.Entry, matched map[int]bool) *RefusalError {
	refusal, isRefused := errors.AsType[*RefusalError](g.CheckWrite(&e))
	// Later writes are checked as if the refused write had been made, so that each difference is reported only once.
	if isRefused {
		g.recordInitialState(e)
		e.PlannedWriteNumber = refusal.planned
	}
	g.state.Put(usedKey(e.PlannedWriteNumber), true)
	g.recordResult(e)
	matched[e.PlannedWriteNumber] = true
	// The guard allows a run to delete what it created, for rollbacks. In a preview, such an unplanned deletion is a
	// difference.
	isExtra := !isRefused && e.PlannedWriteNumber == 0 && e.IsDeletion && e.HookEvents == ""
	switch {
	case !e.ChangesObject(), !isRefused && !isExtra:
		return nil
	case isRefused && refusal.Cause != Unplanned:
		return refusal
	}
	for i, w := range p.Writes {
		if !matched[i+1] && w.Cluster != g.cluster.id && w.matchesObject(e.Ref) && w.hasSameTargetAndAction(e) {
			matched[i+1] = true
			return refuse(Unplanned, "the plan has it on another cluster")
		}
	}
	return refuse(Unplanned, "it is not in the plan")
}
