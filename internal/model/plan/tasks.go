package plan

import (
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
)

// Task is a task that may start on a host under a plan. Tasks that cannot change anything need no entry.
type Task struct {
	journal.Task
	// Listed says that the report names it, as one that no guard sees. All that a listed include brings in may start too.
	Listed  bool `json:"listed,omitempty"`
	RunOnce bool `json:"runOnce,omitempty"` // so any host of the plan may be the one to run it
}

func tasksOf(j *journal.Journal) (hosts []string, tasks []Task) {
	review := j.Review()
	listed := map[*journal.Step]bool{}
	for _, s := range slices.Concat(review.Skipped, review.Unguarded) {
		listed[s] = true
	}
	for _, finding := range review.MayRun {
		listed[finding.Step] = true
	}
	// Hosts that write one file race for it, so the change may be another's in the next run.
	changesFile := map[[2]string]bool{}
	for s := range listed {
		changesFile[[2]string{s.ID, s.Machine}] = changesFile[[2]string{s.ID, s.Machine}] || s.Shadowed
	}
	for _, s := range j.Steps {
		listed[s] = listed[s] || s.Shadowed && changesFile[[2]string{s.ID, s.Machine}]
	}
	seen := map[Task]bool{}
	for _, s := range j.Steps {
		if s.Host != "" {
			hosts = append(hosts, s.Host)
		}
		task := Task{Task: s.Task, Listed: listed[s] && !s.Guarded, RunOnce: s.RunOnce}
		needsEntry := s.Guarded && s.Reached || s.CanChange() && (listed[s] || s.Reached && !s.IsInclude())
		if needsEntry && !seen[task] {
			seen[task] = true
			tasks = append(tasks, task)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), tasks
}

// Admitted has, for each host of a plan, the IDs of the tasks that may start there, and whether each is listed.
type Admitted map[string]map[string]bool

// Admitted returns nil for a plan that binds no tasks.
func (p *Plan) Admitted() Admitted {
	if len(p.Hosts) == 0 {
		return nil
	}
	admitted := Admitted{}
	for _, host := range p.Hosts {
		admitted[host] = map[string]bool{}
	}
	for _, task := range p.Tasks {
		for host, tasks := range admitted {
			if host == task.Host || task.RunOnce {
				tasks[task.ID] = tasks[task.ID] || task.Listed
			}
		}
	}
	return admitted
}

// Reaches reports whether a task may start on its host.
func (a Admitted) Reaches(task journal.Task) bool {
	_, isThere := a[task.Host][task.ID]
	return a == nil || isThere
}

// otherTasks names the hosts and the unguarded tasks that a new preview has, and a plan lacks.
func (p *Plan) otherTasks(now *journal.Journal) (lines []string) {
	admitted := p.Admitted()
	hosts, tasks := tasksOf(now)
	for _, host := range hosts {
		if admitted != nil && admitted[host] == nil {
			lines = append(lines, fmt.Sprintf("the host %s is not in the plan", host))
		}
	}
	guarded := map[string]bool{}
	for _, s := range now.Steps {
		guarded[s.ID] = s.Guarded
	}
	for _, task := range tasks {
		isKnown := admitted.Reaches(task.Task) && (!task.Listed || admitted[task.Host][task.ID])
		if admitted == nil {
			isKnown = !p.lacksInVersion1(task, now)
		}
		if !isKnown && !guarded[task.ID] {
			lines = append(lines, fmt.Sprintf("the task %q (%s) would run unguarded on %s, and is not in the plan",
				task.Name, task.Action, task.Host))
		}
	}
	return lines
}

// lacksInVersion1 judges by name, since a plan of version 1 has only the unguarded tasks that were skipped or reported a change.
func (p *Plan) lacksInVersion1(task Task, now *journal.Journal) bool {
	isSame := func(known Task) bool {
		return known.Name == task.Name && known.Action == task.Action && known.Host == task.Host
	}
	wouldBeListed := func(s *journal.Step) bool { return s.Task == task.Task && s.Reached && (!s.Ours || s.Skipped) }
	return task.Listed && slices.ContainsFunc(now.Steps, wouldBeListed) && !slices.ContainsFunc(p.Tasks, isSame)
}
