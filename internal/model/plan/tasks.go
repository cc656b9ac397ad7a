package plan

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// PlannedTask is an Ansible task that the plan allows to run on a host. Tasks that cannot change anything, such as
// debug, are not listed.
type PlannedTask struct {
	journal.Task
	// ShownAsUnguarded is true if the report showed the task to the reviewer as one whose changes Hawser cannot check.
	// If such a task is an include, all the tasks that it includes may run too.
	ShownAsUnguarded bool `json:"listed,omitempty"`
	RunOnce          bool `json:"runOnce,omitempty"` // the task has run_once, so it may run on any host of the plan
	// OnlyChangesTempfiles is true if the task leaves nothing that an undo would have to take back.
	OnlyChangesTempfiles bool `json:"tempfiles,omitempty"`
}

func tasksOf(j *journal.Journal) (hosts []string, tasks []PlannedTask) {
	review := j.FindUnpreviewedTasks()
	listed := map[*journal.Step]bool{}
	for _, s := range slices.Concat(review.Skipped, review.Unguarded) {
		listed[s] = true
	}
	for _, finding := range review.MayRun {
		listed[finding.Step] = true
	}
	// Hosts that write the same file race for it, so in the next run the task may report the change on another host.
	changesFile := map[[2]string]bool{}
	for s := range listed {
		changesFile[[2]string{s.ID, s.Machine}] = changesFile[[2]string{s.ID, s.Machine}] || s.WroteToShadow
	}
	for _, s := range j.Steps {
		listed[s] = listed[s] || s.WroteToShadow && changesFile[[2]string{s.ID, s.Machine}]
	}
	seen, tempfiles := map[PlannedTask]bool{}, j.StepsThatChangeOnlyTempfiles()
	for _, s := range j.Steps {
		if s.Host != "" {
			hosts = append(hosts, s.Host)
		}
		task := PlannedTask{Task: s.Task, ShownAsUnguarded: listed[s] && !s.Guarded, RunOnce: s.RunOnce, OnlyChangesTempfiles: tempfiles[s]}
		needsEntry := s.Guarded && s.ModuleWasCalled || s.MayMakeUnguardedChange() && (listed[s] || s.ModuleWasCalled && !s.IsInclude())
		if needsEntry && !seen[task] {
			seen[task] = true
			tasks = append(tasks, task)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), tasks
}

// AllowedTasks maps each host of a plan to the IDs of the tasks that may run on it. The boolean is [Task.ShownAsUnguarded].
type AllowedTasks map[string]map[string]bool

// AllowedTasks returns the tasks that may run on each host. It returns nil if the plan does not restrict tasks.
func (p *Plan) AllowedTasks() AllowedTasks {
	if len(p.Hosts) == 0 {
		return nil
	}
	allowed := AllowedTasks{}
	for _, host := range p.Hosts {
		allowed[host] = map[string]bool{}
	}
	for _, task := range p.Tasks {
		for host, tasks := range allowed {
			if host == task.Host || task.RunOnce {
				tasks[task.ID] = tasks[task.ID] || task.ShownAsUnguarded
			}
		}
	}
	return allowed
}

// Allows reports whether the plan allows a task to run on its host.
func (a AllowedTasks) Allows(task journal.Task) bool {
	_, isThere := a[task.Host][task.ID]
	return a == nil || isThere
}

// unplannedTasks returns a message for each host, and each task with unchecked changes, that a new preview has and the plan
// lacks.
func (p *Plan) unplannedTasks(now *journal.Journal) (lines []string) {
	allowed := p.AllowedTasks()
	hosts, tasks := tasksOf(now)
	for _, host := range hosts {
		if allowed != nil && allowed[host] == nil {
			lines = append(lines, fmt.Sprintf("the host %s is not in the plan", host))
		}
	}
	guarded := map[string]bool{}
	for _, s := range now.Steps {
		guarded[s.ID] = s.Guarded
	}
	for _, task := range tasks {
		isKnown := allowed.Allows(task.Task) && (!task.ShownAsUnguarded || allowed[task.Host][task.ID])
		if allowed == nil {
			isKnown = !p.lacksInVersion1(task, now)
		}
		if !isKnown && !guarded[task.ID] {
			lines = append(lines, fmt.Sprintf("the task %q (%s) would run unguarded on %s, and is not in the plan",
				task.Name, task.Action, task.Host))
		}
	}
	return lines
}

// lacksInVersion1 reports whether a task is missing from a plan of format version 1. Such a plan has no task IDs, so
// names are compared, and it lists only the unchecked tasks that were skipped or reported a change.
func (p *Plan) lacksInVersion1(task PlannedTask, now *journal.Journal) bool {
	isSame := func(known PlannedTask) bool {
		return known.Name == task.Name && known.Action == task.Action && known.Host == task.Host
	}
	wouldBeListed := func(s *journal.Step) bool {
		return s.Task == task.Task && s.ModuleWasCalled && (!s.IsHawserModule || s.Skipped)
	}
	return task.ShownAsUnguarded && slices.ContainsFunc(now.Steps, wouldBeListed) && !slices.ContainsFunc(p.Tasks, isSame)
}
