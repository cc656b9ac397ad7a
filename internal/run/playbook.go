package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
	"github.com/hawser-k8s/hawser/internal/view/redact"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// Gate is what the plan callback needs to fail a task before it starts.
type Gate struct {
	Admitted plan.Admitted                          `json:"admitted"`
	Commands map[string]map[string]plan.CommandMode `json:"commands"`
	End      *plan.End                              `json:"end"`
	// Inert and Reading match the actions that need no place in a plan.
	Inert   string `json:"inert"`
	Reading string `json:"reading"`
}

// Begin puts an approved plan in a run's folder, where each task finds its own part of it.
func Begin(ctx context.Context, folder *runfolder.Folder, approved *plan.Plan) (Gate, error) {
	if err := approved.Load(folder.Sharded(ctx, planState)); err != nil {
		return Gate{}, fmt.Errorf("cannot keep the plan in the run's folder: %w", err)
	}
	return gateOf(approved), nil
}

func gateOf(p *plan.Plan) Gate {
	return Gate{p.Admitted(), p.Commands, p.End, journal.InertActions, journal.ReadingActions}
}

// PlanOf returns the plan and the report of a preview, as far as that came.
func PlanOf(j *journal.Journal) (*planfile.Playbook, report.Run) {
	run := report.OfJournal(j, true)
	made := &planfile.Playbook{Complete: j.Complete(), Plan: *plan.New(j)}
	redactor := report.RedactorOf(j)
	for i, w := range made.Writes { // A task's name is a template too.
		made.Writes[i].Task.Name = redactor.Text(w.Task.Name)
	}
	for i, task := range made.Tasks {
		made.Tasks[i].Name = redactor.Text(task.Name)
	}
	if made.End != nil {
		made.End.Name = redactor.Text(made.End.Name)
	}
	made.Report, _ = json.Marshal(run)           // It holds only strings, numbers and booleans.
	for _, cluster := range run.Where.Clusters { // The keys of the fingerprints derive from the address, so the plan must not have it.
		made.Report = bytes.ReplaceAll(made.Report, inJSON(cluster.Server), inJSON(redact.Masked))
	}
	return made, run
}

func inJSON(text string) []byte {
	quoted, _ := json.Marshal(text) // It is a string.
	return quoted[1 : len(quoted)-1]
}

// Match returns an error that names each way in which a new preview is not the plan.
func Match(approved *plan.Plan, now *journal.Journal) error {
	err := approved.Matches(now)
	if mismatch, differs := errors.AsType[*plan.Mismatch](err); differs {
		redactor := report.RedactorOf(now)
		for i, line := range mismatch.Differences {
			mismatch.Differences[i] = redactor.Text(line)
		}
	}
	return err
}

func failedInDoubt(call *journal.Call) bool {
	return call.Failed && slices.ContainsFunc(call.Entries, func(e journal.Entry) bool { return e.Outcome == journal.InDoubt })
}

// Conclude returns the account of a real run under a plan, and an error if the run left that plan. After
// a run that went well, the account names only what the user would not expect, and may be "".
func Conclude(approved *plan.Plan, j *journal.Journal, failed, stillRunning bool) (account string, err error) {
	redactor := report.RedactorOf(j)
	if refused := j.Refusals(); len(refused) > 0 {
		err = fmt.Errorf("the guard refused a write of the task %q on %s, so the run did not follow its plan; make a new plan",
			redactor.Text(refused[0].Name), refused[0].Host)
	}
	if err == nil && !failed && slices.ContainsFunc(j.Calls, failedInDoubt) {
		err = errors.New("the playbook went on after a write that is in doubt, so it is not known to have followed its plan")
	}
	a := approved.Account(j, stillRunning)
	if problem := stageProblem(approved, j, a); err == nil && problem != "" {
		err = errors.New(redactor.Text(problem))
	}
	var text strings.Builder
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			text.WriteString(heading + ":\n  " + strings.Join(lines, "\n  ") + "\n")
		}
	}
	if failed || err != nil || !j.Complete() || len(a.InDoubt) > 0 {
		if section("These writes were made", a.Written); len(a.Written)+len(a.InDoubt) == 0 {
			text.WriteString("No guarded task wrote to a cluster.\n")
		}
		section("These tasks were started, and no guard saw what they did", j.UnguardedStarted())
	}
	section("These writes are in doubt, and may have been made", a.InDoubt)
	section("The guard refused", a.Refused)
	section("These planned writes were not made", a.NotMade)
	if end := j.StageEnd; end != nil && err == nil {
		fmt.Fprintf(&text, "The stage has ended before the task %q on %s: %s. Make the next plan with --staged.\n",
			end.Name, end.Host, end.EndsStage)
	}
	return redactor.Text(text.String()), err
}

// stageProblem says why the end of a stage is an error, or is "". A pipeline repeats a stage that ends well, so one
// after which the next plan would be the same must not.
func stageProblem(approved *plan.Plan, j *journal.Journal, a plan.Account) string {
	switch end := j.StageEnd; {
	case end == nil:
	case end.Failed:
		return fmt.Sprintf("the task %q has failed on %s", end.Name, end.Host)
	case end.Handler:
		return fmt.Sprintf("the handler %q was not run on %s: %s; another run may not notify it again, so carry it out yourself",
			end.Name, end.Host, end.EndsStage)
	case j.UnderPlanAlone && len(a.Written) == 0 && (approved.End == nil || approved.End.Stays):
		return fmt.Sprintf("the stage has ended before the task %q on %s (%s), and has written nothing. If that task depends on one that "+
			"check mode skips, no plan will have it: give the skipped task check_mode: false if it only reads, "+
			"or use --staged without a plan", end.Name, end.Host, end.EndsStage)
	}
	return ""
}

// StagedHint is for a preview that has stopped for want of a value. how says how to turn stages on.
func StagedHint(how string) string {
	return "the preview stopped for want of what only an operator or a skipped task gives; " + how + " to plan and apply it in stages"
}
