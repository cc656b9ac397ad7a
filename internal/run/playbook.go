package run

import (
	"bytes"
	"cmp"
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

// TaskGate is the part of a plan that the plan callback needs in order to decide whether a task may start.
type TaskGate struct {
	AllowedTasks plan.AllowedTasks                           `json:"admitted"`
	Commands     map[string]map[string]plan.CommandGuardMode `json:"commands"`
	End          *plan.StageEnd                              `json:"end"`
	// Inert and Reading are patterns for the actions that may run without being in the plan, such as debug and stat.
	Inert   string `json:"inert"`
	Reading string `json:"reading"`
}

// StorePlan stores an approved plan in the run's folder, from which each task reads the writes for its objects.
func StorePlan(ctx context.Context, folder *runfolder.Folder, approved *plan.Plan) (TaskGate, error) {
	if err := approved.StoreIn(folder.OpenSharded(ctx, planState)); err != nil {
		return TaskGate{}, fmt.Errorf("cannot keep the plan in the run's folder: %w", err)
	}
	return gateOf(approved), nil
}

func gateOf(p *plan.Plan) TaskGate {
	return TaskGate{p.AllowedTasks(), p.Commands, p.End, journal.InternalActions, journal.ReadingActions}
}

// PlanAndReport builds the plan and the report from a preview's journal, even if the preview did not finish.
func PlanAndReport(j *journal.Journal) (*planfile.PlaybookPlan, report.Run) {
	run := report.FromJournal(j, true)
	made := &planfile.PlaybookPlan{Complete: j.IsComplete(), Plan: *plan.New(j)}
	redactor := report.RedactorForRun(j)
	for i, w := range made.Writes { // A task's name is a template, so it can contain a secret.
		made.Writes[i].Task.Name = redactor.MaskDistinctiveSecrets(w.Task.Name)
	}
	for i, task := range made.Tasks {
		made.Tasks[i].Name = redactor.MaskDistinctiveSecrets(task.Name)
	}
	if made.End != nil {
		made.End.Name = redactor.MaskDistinctiveSecrets(made.End.Name)
	}
	stored := run
	stored.Tasks = slices.Clone(run.Tasks)
	for i := range stored.Tasks {
		stored.Tasks[i].RedundantWarnings = nil // They are among the Warnings, and are not part of the plan's format.
	}
	made.Report, _ = json.Marshal(stored) // The report has only strings, numbers and booleans, so this cannot fail.
	// The server's address is masked in the plan, because the keys of the plan's fingerprints are derived from it.
	for _, cluster := range run.Header.Clusters {
		made.Report = bytes.ReplaceAll(made.Report, inJSON(cluster.Server), inJSON(redact.MaskText))
	}
	return made, run
}

func inJSON(text string) []byte {
	quoted, _ := json.Marshal(text) // Encoding a string cannot fail.
	return quoted[1 : len(quoted)-1]
}

// CompareWithPlan compares a new preview with the approved plan, and returns an error that lists every difference.
func CompareWithPlan(approved *plan.Plan, now *journal.Journal) error {
	err := approved.CheckPreview(now)
	if mismatch, differs := errors.AsType[*plan.MismatchError](err); differs {
		redactor := report.RedactorForRun(now)
		for i, line := range mismatch.Differences {
			mismatch.Differences[i] = redactor.MaskDistinctiveSecrets(line)
		}
	}
	return err
}

func failedInDoubt(call *journal.PluginCall) bool {
	return call.Failed && slices.ContainsFunc(call.Entries, func(e journal.Entry) bool { return e.Outcome == journal.InDoubt })
}

// SummariseAppliedPlan summarises a real run under a plan, and returns an error if the run departed from the plan. After a
// successful run the summary lists only surprises, such as planned writes that were not made, and may be empty.
func SummariseAppliedPlan(approved *plan.Plan, j *journal.Journal, failed, stillRunning bool) (account string, err error) {
	redactor := report.RedactorForRun(j)
	if refused := j.RefusedTasks(); len(refused) > 0 {
		err = fmt.Errorf("the guard refused a write of the task %q on %s, so the run did not follow its plan; make a new plan",
			redactor.MaskDistinctiveSecrets(refused[0].Name), refused[0].Host)
	}
	err = cmp.Or(HistoryError(j), err)
	if err == nil && !failed && slices.ContainsFunc(j.Calls, failedInDoubt) {
		err = errors.New("the playbook went on after a write that is in doubt, so it is not known to have followed its plan")
	}
	a := approved.SummariseRun(j, stillRunning)
	if problem := stageProblem(approved, j, a); err == nil && problem != "" {
		err = errors.New(redactor.MaskDistinctiveSecrets(problem))
	}
	var text strings.Builder
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			text.WriteString(heading + ":\n  " + strings.Join(lines, "\n  ") + "\n")
		}
	}
	if failed || err != nil || !j.IsComplete() || len(a.InDoubt) > 0 {
		if section("These writes were made", a.Written); len(a.Written)+len(a.InDoubt) == 0 {
			text.WriteString("No guarded task wrote to a cluster.\n")
		}
		section("These tasks were started, and no guard saw what they did", j.UnguardedTasksRun())
	}
	section("These writes are in doubt, and may have been made", a.InDoubt)
	section("The guard refused", a.Refused)
	section("These planned writes were not made", a.NotMade)
	if end := j.StageEnd; end != nil && err == nil {
		fmt.Fprintf(&text, "The stage has ended before the task %q on %s: %s. Make the next plan with --staged.\n",
			end.Name, end.Host, end.StageEndReason)
	}
	return redactor.MaskDistinctiveSecrets(text.String()), err
}

// stageProblem returns why the way a stage ended is an error, or "". A pipeline plans again after every successful
// stage, so a stage that made no progress must fail, or the pipeline would loop.
func stageProblem(approved *plan.Plan, j *journal.Journal, a plan.RunSummary) string {
	switch end := j.StageEnd; {
	case end == nil:
	case end.Failed:
		return fmt.Sprintf("the task %q has failed on %s", end.Name, end.Host)
	case end.Handler:
		return fmt.Sprintf("the handler %q was not run on %s: %s; another run may not notify it again, so carry it out yourself",
			end.Name, end.Host, end.StageEndReason)
	case j.IsUnattended && len(a.Written) == 0 && (approved.End == nil || approved.End.IsPermanent):
		return fmt.Sprintf("the stage has ended before the task %q on %s (%s), and has written nothing. If that task depends on one that "+
			"check mode skips, no plan will have it: give the skipped task check_mode: false if it only reads, "+
			"or use --staged without a plan", end.Name, end.Host, end.StageEndReason)
	}
	return ""
}

// AdviceToUseStages returns advice for a preview that stopped because a value does not exist yet. how is the flag or
// variable that turns stages on.
func AdviceToUseStages(how string) string {
	return "the preview stopped for want of what only an operator or a skipped task gives; " + how + " to plan and apply it in stages"
}
