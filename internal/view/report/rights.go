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

// Rights is what some subjects gain or lose in one cluster.
type Rights struct {
	rbac.Change
	Cluster   string `json:"cluster,omitempty"`
	Sensitive bool   `json:"sensitive"`
	// Hidden says that it follows from what no_log or hidden_fields hides. Only its effect is given then.
	Hidden bool `json:"hidden,omitempty"`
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

// rbacRecords has what a run has read and written of roles and bindings, by the name of the cluster.
type rbacRecords map[string]*rbacRecord

type rbacRecord struct {
	listings []rbac.Listing
	writes   []rbac.Write
	hidden   map[rbac.Name]bool
}

func (records rbacRecords) of(cluster string) *rbacRecord {
	if records[cluster] == nil {
		records[cluster] = &rbacRecord{hidden: map[rbac.Name]bool{}}
	}
	return records[cluster]
}

func (record *rbacRecord) addWrites(changes []mutation.Change, isHidden bool) {
	for _, c := range changes {
		for _, w := range journal.RBACWrites(c) {
			record.writes = append(record.writes, w)
			record.hidden[w.ID] = record.hidden[w.ID] || isHidden
		}
	}
}

func hidesRights(hiddenFields []object.Path) bool {
	return slices.ContainsFunc(hiddenFields, func(path object.Path) bool { return slices.Contains(rbac.Fields, path[0]) })
}

func (records rbacRecords) rights(redactor *redact.Redactor) (all []Rights) {
	for _, cluster := range slices.Sorted(maps.Keys(records)) {
		record := records[cluster]
		for _, c := range rbac.Changes(record.listings, record.writes) {
			isHidden := slices.ContainsFunc(c.Causes, func(cause rbac.Name) bool { return record.hidden[cause] })
			all = append(all, Rights{Change: c, Cluster: cluster, Sensitive: c.IsSensitive(), Hidden: isHidden})
		}
	}
	slices.SortStableFunc(all, func(a, b Rights) int { return rbac.Compare(a.Change, b.Change) })
	for i, r := range all {
		if all[i].Change = r.Masked(redactor.Text); r.Hidden {
			all[i].Change = rbac.Change{Subjects: []rbac.Name{}, Effect: r.Effect, Rights: []rbac.Right{}}
		}
	}
	return all
}

// rightsOf is for a command, which has one cluster.
func rightsOf(entries []journal.Entry, changes []mutation.Change, view change.View) []Rights {
	record := &rbacRecord{hidden: map[rbac.Name]bool{}}
	for _, e := range entries {
		record.listings = append(record.listings, e.RBAC...)
	}
	record.addWrites(changes, hidesRights(view.Hidden))
	return rbacRecords{"": record}.rights(view.Redactor)
}

// rightsOfRun takes the calls in the order in which they began, which is that of their writes.
func (r reporter) rightsOfRun() []Rights {
	records := rbacRecords{}
	for _, call := range r.Calls {
		for _, e := range slices.Concat(call.Entries, call.Forgotten) {
			if len(e.RBAC) > 0 {
				record := records.of(r.clusterName(e.Server))
				record.listings = append(record.listings, e.RBAC...)
			}
		}
		for _, made := range r.changes[call] {
			records.of(made.cluster).addWrites(made.changes, call.NoLog || hidesRights(call.Hidden))
		}
	}
	return records.rights(r.redactor)
}
