package module

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
)

var planCallbackPlugin = task.Plugin{
	Kind: task.Callback, Name: "plan",
	Summary: "Save the plan of a playbook's preview, or hold a run to one",
	Description: "What `hawser playbook diff` and `apply` do, for AWX and others that start `ansible-playbook` themselves.\n\n" +
		"With `--check` and `out`, it saves a plan. " +
		"With `--check` and `path`, it names each difference from that plan, and ends the run with exit code 2 if there is one. " +
		"With `path` in a real run, a write that the plan lacks fails before it is sent, and so does a task that it lacks. " +
		"Both imply `HAWSER_PREVIEW=all`.\n\n" +
		"With `history`, a real run is recorded under a lock, so that `hawser playbook undo` can take it back.",
	Examples: `# export ANSIBLE_CALLBACKS_ENABLED=hawser.k8s.plan
# HAWSER_PLAN_OUT=site.plan ansible-playbook site.yml --check
# HAWSER_PLAN=site.plan ansible-playbook site.yml --check && HAWSER_PLAN=site.plan ansible-playbook site.yml
# HAWSER_PLAN=site.plan HAWSER_HISTORY=deploy/site ansible-playbook site.yml
`,
	New: func() task.Runner { return &planCallback{} },
}

type planCallback struct {
	path, out string
	staged    bool

	history, lockTimeout string
	historyMax           int64
}

func (c *planCallback) Declare(s *option.Set) {
	s.PathVar(&c.path, "path", "The approved plan.").EnvFallback("HAWSER_PLAN")
	s.PathVar(&c.out, "out", "Where a `--check` run saves its plan.").EnvFallback("HAWSER_PLAN_OUT")
	s.BoolVar(&c.staged, "staged", "Whether a plan may end at a task that needs what only an operator or a skipped task gives. "+
		"A real run then ends with exit code 3 before the first task that would write beyond its plan.").
		Default(false).EnvFallback("HAWSER_STAGED")
	s.StringVar(&c.history, "history", "The history in which a real run is recorded, as `NAMESPACE/NAME`.").EnvFallback("HAWSER_HISTORY")
	s.IntVar(&c.historyMax, "history_max", "How many runs the history keeps; 0 keeps all.").
		Default(history.DefaultMax).EnvFallback("HAWSER_HISTORY_MAX")
	s.StringVar(&c.lockTimeout, "lock_timeout", "How long to wait if another run holds the history's lock, such as `10m`.").
		EnvFallback("HAWSER_LOCK_TIMEOUT")
}

func (c *planCallback) Run(ctx context.Context, t *task.Task) (_ task.Result, err error) {
	var call struct {
		Moment   string `json:"moment"`
		Playbook string `json:"playbook"`
	}
	if err := json.Unmarshal(t.Call, &call); err != nil {
		return nil, err
	}
	if c.out != "" && !t.Check {
		return nil, errors.New("HAWSER_PLAN_OUT is set, and only a run with --check makes a plan; nothing was run")
	}
	var approved *planfile.PlaybookPlan
	if c.path != "" {
		if approved, err = planfile.LoadPlaybook(c.path); err != nil {
			return nil, err
		}
	}
	switch {
	case call.Moment == "start history":
		return c.startHistory(ctx, call.Playbook, approved)
	case call.Moment != "start":
		return nil, c.end(t, approved)
	case approved == nil:
		return nil, nil
	case approved.End != nil && !c.staged:
		return nil, errors.New("the plan is that of one stage; set HAWSER_STAGED=true to carry it out")
	}
	gate, err := run.StorePlan(ctx, t.Run.Folder, &approved.Plan)
	return task.Result{"gate": gate}, err
}

// startHistory returns the settings with which the run's tasks record their writes.
func (c *planCallback) startHistory(ctx context.Context, playbook string, approved *planfile.PlaybookPlan) (task.Result, error) {
	timeout, err := run.ParseLockTimeout(c.lockTimeout)
	if err != nil {
		return nil, err
	}
	if c.historyMax < 0 {
		return nil, errors.New("HAWSER_HISTORY_MAX must not be negative; 0 keeps all runs")
	}
	settings, err := run.NewHistorySettings(ctx, c.history, playbook, int(c.historyMax), timeout)
	if err == nil && approved != nil {
		settings.NoteUnguardedTasksOfPlan(&approved.Plan, c.staged)
	}
	return task.Result{"history": settings}, err
}

func (c *planCallback) end(t *task.Task, approved *planfile.PlaybookPlan) error {
	const patience = 5 * time.Second // the time that the engines of an interrupted run get to finish
	stillRunning := !t.Run.Folder.AwaitJournalWriters(patience)
	j, err := run.ReadJournal(t.Run.Folder)
	if err != nil {
		return err
	}
	if approved == nil && (!t.Check || c.out == "") {
		return run.HistoryError(j)
	}
	if !t.Check {
		account, err := run.SummariseAppliedPlan(&approved.Plan, j, false, stillRunning)
		if account != "" {
			t.Warn(account)
		}
		return err
	}
	if c.out != "" {
		made, _ := run.PlanAndReport(j)
		err = made.Save(c.out)
	}
	switch {
	case err != nil:
		return err
	case j.NeedsStages():
		return errors.New(run.AdviceToUseStages("set HAWSER_STAGED=true"))
	case j.Damaged:
		return errors.New("the run's journal is damaged, as by a full disk, so the preview is not complete")
	case approved != nil && j.IsComplete():
		return run.CompareWithPlan(&approved.Plan, j)
	}
	return nil
}
