package report

import (
	"maps"
	"slices"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/rbac"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// RightsChange lists the RBAC permissions that some subjects gain or lose in one cluster. If no_log or hidden_fields
// hides the details, it says only whether permissions are gained or lost, and whether they are sensitive.
type RightsChange struct {
	rbac.PermissionChange
	Cluster   string `json:"cluster,omitempty"`
	Sensitive bool   `json:"sensitive"`
}

// text describes the change in one line, using about limit characters for the permissions, or no limit if that is 0.
func (r RightsChange) text(limit int) string {
	if !r.Hidden {
		return change.WithClusterName(r.ShortString(limit), r.Cluster)
	}
	rights := "rights"
	if r.Sensitive {
		rights = "sensitive rights"
	}
	return change.WithClusterName("Somebody "+string(r.Effect)+" "+rights+" that no_log or hidden_fields hides", r.Cluster)
}

func rbacWrites(changes []mutation.Change, isHidden bool) (writes []rbac.RoleOrBindingChange) {
	for _, c := range changes {
		for _, w := range journal.RBACWrites(c) {
			w.IsContentHidden = isHidden
			writes = append(writes, w)
		}
	}
	return writes
}

func hidesRights(hiddenFields []object.Path) bool {
	return slices.ContainsFunc(hiddenFields, func(path object.Path) bool { return slices.Contains(rbac.PermissionFields, path[0]) })
}

func rightsIn(cluster string, listings []rbac.ListResult, writes []rbac.RoleOrBindingChange) (all []RightsChange) {
	for _, c := range rbac.PermissionChanges(listings, writes) {
		all = append(all, RightsChange{PermissionChange: c, Cluster: cluster, Sensitive: c.IsSensitive()})
	}
	return all
}

// sortedAndMasked sorts permission changes by risk, masks secrets in them, and removes the details of hidden ones.
func sortedAndMasked(all []RightsChange, redactor *redact.Redactor) []RightsChange {
	slices.SortStableFunc(all, func(a, b RightsChange) int { return rbac.CompareByRisk(a.PermissionChange, b.PermissionChange) })
	for i, r := range all {
		if all[i].PermissionChange = r.Masked(redactor.MaskDistinctiveSecrets); r.Hidden {
			all[i].PermissionChange = rbac.PermissionChange{Subjects: []rbac.Ref{}, Effect: r.Effect, Rights: []rbac.PermissionGroup{},
				Hidden: true}
		}
	}
	return all
}

// rightsOfCommand returns the permission changes of a hawser command that runs without Ansible, and so uses a single
// cluster.
func rightsOfCommand(entries []journal.Entry, changes []mutation.Change, display change.DisplaySettings) []RightsChange {
	var listings []rbac.ListResult
	for _, e := range entries {
		listings = append(listings, e.RBAC...)
	}
	return sortedAndMasked(rightsIn("", listings, rbacWrites(changes, hidesRights(display.HiddenFields))), display.Redactor)
}

// rights returns the permission changes of the whole run, applying the writes in the order in which their calls
// started. A task with check_mode: true is evaluated alone, because its writes never affect the other tasks.
func (r reporter) rights() (all []RightsChange) {
	listings, writes := map[string][]rbac.ListResult{}, map[string][]rbac.RoleOrBindingChange{}
	for _, call := range r.Calls {
		for _, e := range slices.Concat(call.Entries, call.DiscardedEntries) {
			if len(e.RBAC) > 0 {
				cluster := r.clusterName(e.Server)
				listings[cluster] = append(listings[cluster], e.RBAC...)
			}
		}
	}
	for _, call := range r.Calls {
		for _, made := range r.changes[call] {
			if own := rbacWrites(made.changes, call.NoLog || hidesRights(call.HiddenFields)); call.AlwaysCheck {
				all = append(all, rightsIn(made.cluster, listings[made.cluster], own)...)
			} else {
				writes[made.cluster] = append(writes[made.cluster], own...)
			}
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(writes)) {
		all = append(all, rightsIn(cluster, listings[cluster], writes[cluster])...)
	}
	return sortedAndMasked(all, r.redactor)
}
