package module

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/run"
)

// JournalQueryPlugin answers the plan callback's questions about the run's journal while the playbook is still running.
var JournalQueryPlugin = task.Plugin{Kind: task.Internal, Name: "run", New: func() task.Runner { return &runRequest{} }}

type runRequest struct {
	Question string `json:"question"`
	// Step is the journal key of the task that has just ended.
	Step string `json:"step"`
	// Command is the command line that started Ansible. Answers holds what the user typed at its prompts, for a second
	// preview.
	Command []string        `json:"command"`
	Answers json.RawMessage `json:"answers"`
	// Previews holds the run folders of the previews of one task that is beyond a staged plan.
	Previews []*runfolder.Folder `json:"previews"`
}

func (*runRequest) Declare(*option.Set) {}

func (q *runRequest) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if err := json.Unmarshal(t.Call, q); err != nil {
		return nil, err
	}
	switch q.Question {
	case "preview again":
		return nil, run.RunSecondPreview(ctx, t.Run.Folder, run.AnsibleProcess{Command: q.Command, Check: true, CallbackInput: q.Answers})
	case "judge", "approve":
		return q.laterTask(ctx, t.Run.Folder)
	}
	j, err := run.ReadJournal(t.Run.Folder)
	switch step := j.Step(q.Step); {
	case err != nil:
		return nil, err
	case q.Question == "chance":
		return task.Result{"reason": j.SecondPreviewReason()}, nil
	case step == nil: // Another host has already ended the stage at this task.
		return task.Result{"reason": ""}, nil
	case q.Question == "wanting":
		return task.Result{"reason": j.MissingValueReason(step)}, nil
	case q.Question == "guessing":
		return task.Result{"reason": j.SkippedOutputReason(step)}, nil
	}
	return nil, fmt.Errorf("there is no question %q", q.Question)
}

func (q *runRequest) laterTask(ctx context.Context, folder *runfolder.Folder) (task.Result, error) {
	later, err := run.ReadUnplannedTask(folder, q.Previews)
	if err != nil {
		return nil, err
	}
	if q.Question == "judge" && later.HasOnlyPlannedWrites(ctx) {
		return task.Result{"gate": later.Gate()}, nil
	}
	if q.Question == "approve" || !later.NeedsApproval() {
		gate, err := later.Approve(ctx)
		return task.Result{"gate": gate, "reports_change": later.ModuleReportsChanged()}, err
	}
	text, err := later.TextReport()
	return task.Result{"report": text, "may_delete": later.MayDelete(ctx)}, err
}
