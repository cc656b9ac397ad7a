package planfile

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// playbookVersion1 is the plan of a playbook as release 0.2.0 saved it.
type playbookVersion1 struct {
	Complete bool `json:"complete"`
	Writes   []struct {
		plan.PlannedWrite
		Contents []string `json:"contents"` // the objects without an owner in a deleted namespace or CRD
	} `json:"writes"`
	// Live lists the Hawser tasks with check_mode: false. Others lists the tasks of other collections that were skipped
	// or changed something.
	Live   []journal.Task  `json:"live"`
	Others []journal.Task  `json:"others"`
	Report json.RawMessage `json:"report"`
}

// migrate converts a version 1 plan. That version listed only a part of each cascade in its writes, so the rest is
// taken from its report.
func (old playbookVersion1) migrate() (*PlaybookPlan, error) {
	var run report.Run
	if json.Unmarshal(old.Report, &run) != nil {
		return nil, ofPlaybook.damaged()
	}
	shown := map[string]*change.DeletedDependants{}
	replacedHooks := map[string]bool{}
	for _, task := range run.Tasks {
		for _, c := range task.Changes {
			replacedHooks[c.ID()] = c.HookEvents != "" && c.Action == mutation.Update
			if c.Cascade != nil {
				shown[c.ID()] = c.Cascade
			}
		}
	}
	p := &PlaybookPlan{Complete: old.Complete, Report: old.Report}
	const randomLength = 5
	seed := sha256.Sum256(old.Report)
	for i, one := range old.Writes {
		w := one.PlannedWrite
		w.Dependants = one.Contents
		w.DroppedFields = []string{""}
		if dependants := shown[w.Ref.ID()]; dependants != nil && w.IsDeletion {
			addDependants(&w, dependants)
		}
		// The seed is a hash of the report, which has the preview's random name, so each plan gets a different name.
		if base, isPattern := strings.CutSuffix(w.Ref.Name, "*"); isPattern && w.After["metadata.generateName"] != "" {
			suffix := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(seed[:], i)))
			w.Generated = &plan.GeneratedName{Base: base, Name: base + suffix[:randomLength]}
		}
		// Version 1 did not record that a Helm hook is deleted before it is created again. The guard requires that
		// deletion for a ConfigMap or a Secret.
		if kind := w.Ref.GroupKind(); replacedHooks[w.Ref.ID()] && (kind == "ConfigMap" || kind == object.Secret) {
			p.Writes = append(p.Writes, plan.PlannedWrite{Task: w.Task, Cluster: w.Cluster, Ref: w.Ref, Action: mutation.Delete,
				IsDeletion: true})
			delete(replacedHooks, w.Ref.ID())
		}
		p.Writes = append(p.Writes, w)
	}
	for _, task := range slices.Concat(old.Live, old.Others) {
		p.Tasks = append(p.Tasks, plan.PlannedTask{Task: task, ShownAsUnguarded: true})
	}
	return p, nil
}

func addDependants(w *plan.PlannedWrite, dependants *change.DeletedDependants) {
	for _, claim := range dependants.Claims {
		w.Dependants = append(w.Dependants, object.PersistentVolumeClaim+" "+claim)
	}
	w.CountedKinds = slices.Sorted(maps.Keys(dependants.Counts))
	for _, unlisted := range dependants.UnlistedKinds {
		if group, _, isAPI := strings.Cut(unlisted, "/"); isAPI {
			unlisted = "*." + group
		} else if unlisted == "any kind" {
			unlisted = "*"
		}
		w.UnlistedKinds = append(w.UnlistedKinds, unlisted)
	}
}
