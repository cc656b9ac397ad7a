package plan

import "github.com/hawser-k8s/hawser/internal/model/journal"

// matchNoOpUpdates adds to matched the planned updates that the new preview also requests, but that the server's dry run
// shows to change nothing. A read-only preview cannot call webhooks, so it plans an update wherever a webhook rewrites
// a field.
func matchNoOpUpdates(state KeyValueStore, call *journal.PluginCall, matched map[int]bool) {
	guards := map[journal.ClusterIdentity]*Guard{}
	for _, e := range call.Entries {
		if call.AlwaysCheck || !e.MayHaveHappened() || e.ChangesObject() {
			continue
		}
		if guards[e.Cluster] == nil {
			guards[e.Cluster] = NewGuard(state, e.Cluster, GuardedTask{Task: call.Task})
		}
		e.After = nil // The guard normally sees a write before there is a response, so the response is removed here.
		if w, _ := guards[e.Cluster].find(e); w != nil {
			matched[w.Number] = true
		}
	}
}
