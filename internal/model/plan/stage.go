package plan

import (
	"fmt"

	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// End is the task before which the plan of a stage ends.
type End struct {
	journal.Task
	// Occurrence counts how often the run starts the same task before, as in the loop of an include.
	Occurrence int `json:"occurrence"`
	// Stays says that the task needs a skipped task's result, so the next plan will end there too.
	Stays bool `json:"stays,omitempty"`
}

func endOf(j *journal.Journal) *End {
	if j.StageEnd == nil {
		return nil
	}
	end := &End{j.StageEnd.Task, j.StageEnd.Occurrence, j.StageEndStays}
	end.Host = "" // Of several hosts, any may be the first to stop.
	return end
}

func (e *End) String() string {
	if e == nil {
		return "at the end of the playbook"
	}
	return fmt.Sprintf("before the task %q at %s", e.Name, e.Place)
}

// place leaves out the task's name, which may be a template.
func (e *End) place() End {
	if e == nil {
		return End{}
	}
	return End{Task: journal.Task{ID: e.ID, Place: e.Place}, Occurrence: e.Occurrence}
}

// otherEnd says that a new preview ends elsewhere than the plan, if it does.
func (p *Plan) otherEnd(now *journal.Journal) []string {
	planned, actual := p.End, endOf(now)
	if planned.place() == actual.place() {
		return nil
	}
	return []string{fmt.Sprintf("the plan ends %s, and the preview now ends %s", planned, actual)}
}

// NewDeletions names what a plan destroys, and the approved plan in a State does not.
func (p *Plan) NewDeletions(approved State) (names []string) {
	for _, w := range p.Writes {
		lost := w.Cascade
		if w.Removes && !w.Record && !w.Optional {
			lost = append([]string{w.Ref.String()}, lost...)
		}
		for _, name := range lost {
			if !approved.Get(namedKey(w.Cluster, name), new(bool)) {
				names = append(names, name)
			}
		}
		if len(lost) == 0 && len(w.Unseen) > 0 {
			names = append(names, "what "+w.Ref.String()+" may take with it")
		}
	}
	return names
}

// IsApproved reports whether each write of a preview is one that the plan in a State has, and the run has yet to make.
func IsApproved(now *journal.Journal, approved State) bool {
	state := &Memory{Parent: approved}
	for _, e := range writesOf(now.Calls) {
		g := NewGuard(state, e.Cluster, Caller{Task: e.call.Task})
		if g.Admit(&e.Entry) != nil || e.Planned == 0 || g.Complete(e.Entry) != nil {
			return false
		}
	}
	return true
}
