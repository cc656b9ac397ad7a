package plan

import "github.com/hawser-k8s/hawser/internal/model/journal"

// CommandMode says how the real run carries out a command, or another collection's module that can use an endpoint.
type CommandMode string

// The modes. A task that the preview did not reach has none.
const (
	// Guarded is for a task that the preview ran against an endpoint each time. It fails if it no longer can.
	Guarded CommandMode = "guarded"
	// PartlyGuarded is for one of which only some items are known. The others run as they are.
	PartlyGuarded CommandMode = "partly guarded"
	// Unguarded is for one that the preview has left to Ansible, or has given up halfway. It runs as it is.
	Unguarded CommandMode = "unguarded"
)

// commandsOf returns the modes by host and task ID. A task that runs once may do so on any host, and stands under "".
func commandsOf(j *journal.Journal) map[string]map[string]CommandMode {
	all := map[[2]string]*journal.Preview{}
	for _, s := range j.Steps {
		key := [2]string{map[bool]string{false: s.Host}[s.RunOnce], s.ID}
		if s.Endpoint || s.LeftToAnsible {
			if all[key] == nil {
				all[key] = &journal.Preview{}
			}
			all[key].Add(s.Preview)
		}
	}
	modes := map[string]map[string]CommandMode{}
	for key, preview := range all {
		mode := Guarded
		if preview.Discarded || !preview.Endpoint {
			mode = Unguarded
		} else if preview.LeftToAnsible {
			mode = PartlyGuarded
		}
		if modes[key[0]] == nil {
			modes[key[0]] = map[string]CommandMode{}
		}
		modes[key[0]][key[1]] = mode
	}
	return modes
}
