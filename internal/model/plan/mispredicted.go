package plan

import "github.com/hawser-k8s/hawser/internal/model/journal"

// meetMispredicted adds to met the planned updates that a new preview asks for alike, and that the server finds to change
// nothing. A read-only preview plans such an update where a webhook rewrites a field, since it knows no webhook.
func meetMispredicted(state State, call *journal.Call, met map[int]bool) {
	guards := map[journal.Cluster]*Guard{}
	for _, e := range call.Entries {
		if call.AlwaysCheck || !e.Happened() || e.Changes() {
			continue
		}
		if guards[e.Cluster] == nil {
			guards[e.Cluster] = NewGuard(state, e.Cluster, Caller{Task: call.Task})
		}
		e.After = nil // The guard meets a write before it has an answer.
		if w, _ := guards[e.Cluster].find(e); w != nil {
			met[w.Number] = true
		}
	}
}
