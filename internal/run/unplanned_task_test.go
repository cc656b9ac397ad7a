package run

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
)

func TestWhatATaskBeyondThePlanNeeds(t *testing.T) {
	configMaps := object.MustBuiltinResource("ConfigMap")
	live := YAML(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop, uid: u}}")
	written := func(m mutation.Mutation) []journal.Entry {
		entry := journal.NewEntry(m)
		entry.RecordResult(m, mutation.SendResult{Response: live}, nil)
		return []journal.Entry{entry}
	}
	creation := written(mutation.NewCreate(configMaps, live, mutation.Options{}))
	deletion := written(mutation.NewDelete(configMaps, live, metav1.DeleteOptions{}))
	guarded := journal.Step{Guarded: true}
	script := journal.Step{
		Task: journal.Task{Action: "shell"}, Check: true, Preview: journal.Preview{
			NotPreviewedReason: "it runs an unknown program", HasWritingVerb: true,
		},
	}
	for name, c := range map[string]struct {
		step                                journal.Step
		approved, writes                    []journal.Entry
		needsApproval, isPlanned, mayDelete bool
	}{
		"a guarded task without writes just runs": {step: guarded},
		"a creation needs approval":               {step: guarded, writes: creation, needsApproval: true},
		"a deletion is singled out":               {step: guarded, writes: deletion, needsApproval: true, mayDelete: true},
		"a deletion that the plan has is not": {
			step: guarded, approved: deletion, writes: deletion, needsApproval: true, isPlanned: true,
		},
		"an unguarded script with a writing verb may delete": {step: script, needsApproval: true, mayDelete: true},
	} {
		t.Run(name, func(t *testing.T) {
			folder, _ := owned(t)
			_, err := StorePlan(t.Context(), folder, plan.New(journal.FromEntries(c.approved)))
			Must(t, err)
			preview := journal.FromEntries(c.writes)
			c.step.ModuleWasCalled, c.step.Skipped = true, !c.step.Guarded
			preview.Steps, preview.Check = []*journal.Step{&c.step}, true
			task := &UnplannedTask{run: folder, preview: preview, plan: plan.New(preview)}
			Equal(t, "needs approval", task.NeedsApproval(), c.needsApproval)
			Equal(t, "is planned", task.HasOnlyPlannedWrites(t.Context()), c.isPlanned)
			Equal(t, "may delete", task.MayDelete(t.Context()), c.mayDelete)
		})
	}
}
