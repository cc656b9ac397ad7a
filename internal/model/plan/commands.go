package plan

import "github.com/hawser-k8s/hawser/internal/model/journal"

// CommandGuardMode says whether the real run checks a command task's Kubernetes requests against the plan, by routing them
// through Hawser's local API proxy. It also applies to other collections' modules that can use the proxy.
type CommandGuardMode string

// A task that the preview did not reach has no CommandGuardMode.
const (
	// Guarded means that the preview always ran the task through the API proxy. The real run fails the task if it
	// cannot do the same.
	Guarded CommandGuardMode = "guarded"
	// PartlyGuarded means that only some of the task's loop items can run through the API proxy. The other items run
	// unchecked.
	PartlyGuarded CommandGuardMode = "partly guarded"
	// Unguarded means that the preview could not run the task through the API proxy, or gave up partway. The task runs
	// unchecked.
	Unguarded CommandGuardMode = "unguarded"
)

// commandsOf returns each command task's mode, by host and task ID. A run_once task may run on any host, so it is
// listed under the host "".
func commandsOf(j *journal.Journal) map[string]map[string]CommandGuardMode {
	all := map[[2]string]*journal.Preview{}
	for _, s := range j.Steps {
		host := s.Host
		if s.RunOnce {
			host = ""
		}
		key := [2]string{host, s.ID}
		if s.UsedEndpoint || s.BypassedEndpoint {
			if all[key] == nil {
				all[key] = &journal.Preview{}
			}
			all[key].Add(s.Preview)
		}
	}
	modes := map[string]map[string]CommandGuardMode{}
	for key, preview := range all {
		mode := Guarded
		if preview.Discarded || !preview.UsedEndpoint {
			mode = Unguarded
		} else if preview.BypassedEndpoint {
			mode = PartlyGuarded
		}
		if modes[key[0]] == nil {
			modes[key[0]] = map[string]CommandGuardMode{}
		}
		modes[key[0]][key[1]] = mode
	}
	return modes
}
