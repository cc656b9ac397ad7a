package plan

import (
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// StageEnd identifies the first task that a plan does not cover, when a playbook is planned and applied in stages.
type StageEnd struct {
	journal.Task
	// Occurrence is how many times the same task starts before the stage ends, for example inside a looped include.
	Occurrence int `json:"occurrence"`
	// IsPermanent is true if the task needs the result of a task that check mode skips, so the next plan will end at
	// the same task.
	IsPermanent bool `json:"stays,omitempty"`
}

func endOf(j *journal.Journal) *StageEnd {
	if j.StageEnd == nil {
		return nil
	}
	end := &StageEnd{j.StageEnd.Task, j.StageEnd.Occurrence, j.StageEndIsPermanent}
	end.Host = "" // The host is left out, because any of several hosts may be the first to reach the task.
	return end
}

func (e *StageEnd) String() string {
	if e == nil {
		return "at the end of the playbook"
	}
	return fmt.Sprintf("before the task %q at %s", e.Name, e.Location)
}

// position returns the fields by which two stage ends are compared. It omits the task's name, which may be a template that
// varies.
func (e *StageEnd) position() StageEnd {
	if e == nil {
		return StageEnd{}
	}
	return StageEnd{Task: journal.Task{ID: e.ID, Location: e.Location}, Occurrence: e.Occurrence}
}

// stageEndDifference returns a message if a new preview's stage ends at a different task than the plan's, and otherwise
// nil.
func (p *Plan) stageEndDifference(now *journal.Journal) []string {
	planned, actual := p.End, endOf(now)
	if planned.position() == actual.position() {
		return nil
	}
	return []string{fmt.Sprintf("the plan ends %s, and the preview now ends %s", planned, actual)}
}

// DeletionsBeyond returns the objects that this plan deletes and that the already approved plan does not.
func (p *Plan) DeletionsBeyond(approved KeyValueStore) (names []string) {
	for _, w := range p.Writes {
		lost := w.Dependants
		if w.IsDeletion && !w.IsHelmRevision && !w.Optional {
			lost = append([]string{w.Ref.String()}, lost...)
		}
		for _, name := range lost {
			if !approved.Get(approvedDeletionKey(w.Cluster, name), new(bool)) {
				names = append(names, name)
			}
		}
		if len(lost) == 0 && len(w.UnlistedKinds) > 0 {
			names = append(names, "what "+w.Ref.String()+" may take with it")
		}
	}
	return names
}

// AllWritesAreApproved reports whether every write of a preview is in the approved plan, and has not been made yet.
func AllWritesAreApproved(now *journal.Journal, approved KeyValueStore) bool {
	state := &InMemoryStore{Parent: approved}
	for _, e := range writesOf(now.Calls) {
		g := NewGuard(state, e.Cluster, GuardedTask{Task: e.call.Task})
		if g.CheckWrite(&e.Entry) != nil || e.PlannedWriteNumber == 0 || g.RecordResult(e.Entry) != nil {
			return false
		}
	}
	return true
}
