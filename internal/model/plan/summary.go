package plan

import (
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
)

// RunSummary summarises which writes a run made under an approved plan. Each string describes one write.
type RunSummary struct {
	Written []string
	InDoubt []string // writes that may have been sent, but whose result is unknown
	Refused []string // writes that the plan did not allow, each with the reason
	NotMade []string // planned writes that were certainly not made
}

// SummariseRun compares a run's journal with the plan. Set stillRunning if some task processes have not exited, so that
// their planned writes are reported as in doubt.
func (p *Plan) SummariseRun(j *journal.Journal, stillRunning bool) (a RunSummary) {
	matched := map[int]bool{}
	var unreported []journal.Task
	for _, call := range j.Calls {
		if call.Check {
			continue
		}
		if !call.Ended && (call.Remote || stillRunning) {
			unreported = append(unreported, call.Task)
		}
		for _, e := range call.Entries {
			matched[e.PlannedWriteNumber] = matched[e.PlannedWriteNumber] || e.MayHaveHappened()
			a.add(call, e)
		}
	}
	for _, step := range j.Steps {
		if step.Refused {
			a.Refused = append(a.Refused, "the task "+step.Name+" on "+step.Host+": the plan does not have it there")
		}
	}
	for i, w := range p.Writes {
		// Ansible's forks race, so the same task on any host may have made this planned write.
		mayHaveMade := func(task journal.Task) bool {
			return task.ID == w.Task.ID || w.Task.ID == "" && task.Name == w.Task.Name
		}
		switch {
		case matched[i+1] || w.IsHelmRevision || w.Optional:
		case slices.ContainsFunc(unreported, mayHaveMade):
			a.InDoubt = append(a.InDoubt, w.String())
		default:
			a.NotMade = append(a.NotMade, w.String())
		}
	}
	return a
}

func (a *RunSummary) add(call *journal.PluginCall, e journal.Entry) {
	name := PlannedWrite{Task: call.Task, Ref: e.Ref, Action: e.Action}.String()
	if e.IsDeletion && e.Action == mutation.Recreate {
		name += ": its deletion"
	}
	switch {
	case e.Outcome == journal.Refused:
		a.Refused = append(a.Refused, name+": "+e.Reason)
	case e.IsReleaseSummary || !e.MayHaveHappened() || e.Outcome == journal.Written && !e.ChangesObject():
	case e.Outcome == journal.InDoubt:
		a.InDoubt = append(a.InDoubt, name)
	case !slices.Contains(a.Written[max(0, len(a.Written)-1):], name):
		a.Written = append(a.Written, name)
	}
}
