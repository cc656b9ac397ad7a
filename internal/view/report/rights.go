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

// Rights is what some subjects gain or lose in one cluster. If no_log or hidden_fields hides that, it has only the effect.
type Rights struct {
	rbac.Change
	Cluster   string `json:"cluster,omitempty"`
	Sensitive bool   `json:"sensitive"`
}

// text has about limit characters of rights, or all of them for 0.
func (r Rights) text(limit int) string {
	if !r.Hidden {
		return change.InCluster(r.Shortened(limit), r.Cluster)
	}
	rights := "rights"
	if r.Sensitive {
		rights = "sensitive rights"
	}
	return change.InCluster("Somebody "+string(r.Effect)+" "+rights+" that no_log or hidden_fields hides", r.Cluster)
}

func rbacWrites(changes []mutation.Change, isHidden bool) (writes []rbac.Write) {
	for _, c := range changes {
		for _, w := range journal.RBACWrites(c) {
			w.Hidden = isHidden
			writes = append(writes, w)
		}
	}
	return writes
}

func hidesRights(hiddenFields []object.Path) bool {
	return slices.ContainsFunc(hiddenFields, func(path object.Path) bool { return slices.Contains(rbac.Fields, path[0]) })
}

func rightsIn(cluster string, listings []rbac.Listing, writes []rbac.Write) (all []Rights) {
	for _, c := range rbac.Changes(listings, writes) {
		all = append(all, Rights{Change: c, Cluster: cluster, Sensitive: c.IsSensitive()})
	}
	return all
}

// shownRights sorts and masks.
func shownRights(all []Rights, redactor *redact.Redactor) []Rights {
	slices.SortStableFunc(all, func(a, b Rights) int { return rbac.Compare(a.Change, b.Change) })
	for i, r := range all {
		if all[i].Change = r.Masked(redactor.Text); r.Hidden {
			all[i].Change = rbac.Change{Subjects: []rbac.Name{}, Effect: r.Effect, Rights: []rbac.Right{}, Hidden: true}
		}
	}
	return all
}

// rightsOfCommand is for a run with no tasks, which has one cluster.
func rightsOfCommand(entries []journal.Entry, changes []mutation.Change, view change.View) []Rights {
	var listings []rbac.Listing
	for _, e := range entries {
		listings = append(listings, e.RBAC...)
	}
	return shownRights(rightsIn("", listings, rbacWrites(changes, hidesRights(view.Hidden))), view.Redactor)
}

// rights takes the calls in the order in which they began, which is that of their writes. A task with
// check_mode: true is judged by itself, since it changes nothing for the others.
func (r reporter) rights() (all []Rights) {
	listings, writes := map[string][]rbac.Listing{}, map[string][]rbac.Write{}
	for _, call := range r.Calls {
		for _, e := range slices.Concat(call.Entries, call.Forgotten) {
			if len(e.RBAC) > 0 {
				cluster := r.clusterName(e.Server)
				listings[cluster] = append(listings[cluster], e.RBAC...)
			}
		}
	}
	for _, call := range r.Calls {
		for _, made := range r.changes[call] {
			if own := rbacWrites(made.changes, call.NoLog || hidesRights(call.Hidden)); call.AlwaysCheck {
				all = append(all, rightsIn(made.cluster, listings[made.cluster], own)...)
			} else {
				writes[made.cluster] = append(writes[made.cluster], own...)
			}
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(writes)) {
		all = append(all, rightsIn(cluster, listings[cluster], writes[cluster])...)
	}
	return shownRights(all, r.redactor)
}
