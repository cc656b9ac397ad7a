package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/process/lazy"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// checkFlag matches Ansible's --check, including its abbreviations and -C among other short flags.
var checkFlag = lazy.Regexp(`^(--ch(e|ec|eck)?$|-[bDJkKv]*C)`)

type playbookApply struct {
	console  *Console
	planFile string
	yes      bool
	terminal *terminal
	previewFlags
	history historyFlags
}

func playbookApplyCommand(console *Console, revertRelease undo.ReleaseFunc) *cobra.Command {
	a := playbookApply{console: console, history: historyFlags{console: console, revertRelease: revertRelease}}
	command := &cobra.Command{
		Use:   "apply PLAYBOOK [--plan FILE] [--history NAMESPACE/NAME] [-- ANSIBLE_ARGS]",
		Short: "Preview a playbook, ask, and run it under that plan",
		Long: "Preview a playbook, ask, and run it. A write or a task that the preview did not show fails before it starts.\n" +
			"With --plan it does not ask, and writes nothing if the preview differs from the plan.\n\n" +
			"With --staged and --plan, it stops before the first task that would write beyond the plan. With --staged alone, it shows\n" +
			"each such task's changes and asks; with --yes it goes on, but not into a deletion that no preview has shown.\n\n" +
			"With --history it records each write in the cluster before it is sent, so that 'hawser playbook undo' can take the run\n" +
			"back, and holds a lock so that no other run of that history writes meanwhile.\n\n" +
			"The exit code is 0 when done, 1 if you decline, 2 for an error and 3 if a stage is done and more remains.",
		Example: `  # Carry out exactly what 'hawser playbook diff --out' showed
  hawser playbook apply site.yml --plan site.plan -- -i production
  # Record the run, and take it back if it fails
  hawser playbook apply site.yml --history deploy/site --undo-on-failure`,
		Args: playbookArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("plan") && a.planFile == "" {
				return errors.New("--plan is empty; name the file that 'hawser playbook diff --out' saved")
			}
			if a.history.undoOnFailure && revertRelease == nil {
				return execHelmBinary()
			}
			if err := a.history.prepare(command, args[0]); err != nil {
				return err
			}
			return a.run(command.Context(), args)
		},
	}
	a.addFlags(command)
	a.history.addFlags(command)
	command.Flags().StringVar(&a.planFile, "plan", "", "carry out a saved plan, without asking")
	command.Flags().BoolVarP(&a.yes, "yes", "y", false, "skip the question")
	return command
}

func (a *playbookApply) run(ctx context.Context, args []string) error {
	if slices.ContainsFunc(args, checkFlag().MatchString) {
		return errors.New("--check would apply nothing; use 'hawser playbook diff' to preview")
	}
	approved, err := a.prepare()
	if err != nil {
		return err
	}
	p := newPlaybook(ctx, args, a.previewFlags)
	p.history, a.history.previewIsReadOnly = a.history.keeper, a.readOnly
	defer a.history.keepLocks(ctx)()
	fmt.Fprintln(os.Stderr, `Run 1 of 2 is the preview. In it, "changed" means "would change".`)
	previewed, err := p.preview(ctx, approved)
	if err == nil {
		err = a.history.checkUndoReaches(ctx, previewed)
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, nothingWritten(previewed))
	}
	if approved, err = a.approve(ctx, approved, previewed); err != nil {
		fmt.Fprintln(os.Stderr, a.console.printable(nothingWritten(previewed)))
		return err
	}
	interrupt.IgnoreSIGPIPE()
	fmt.Fprintln(os.Stderr, "Run 2 of 2 is the real one, under the plan.")
	if p.history != nil {
		p.history.Settings.NoteUnguardedTasksOfPlan(&approved.Plan, a.staged)
	}
	ansible := p.ansible()
	ansible.Variables = append(ansible.Variables, "HAWSER_LATER_TASKS="+a.laterTasks())
	done, err := ansible.Run(ctx, approved)
	if err != nil {
		return err
	}
	account, refusal := run.SummariseAppliedPlan(&approved.Plan, done.Journal, done.Failure != nil, done.StillRunning)
	fmt.Fprint(os.Stderr, a.console.printable(account))
	if err = a.history.finish(ctx, done, errors.Join(refusal, done.Failure)); err == nil && done.Journal.StageEnd != nil {
		return errStageEnded
	}
	return err
}

// laterTasks returns what the plan callback should do at a task that would write beyond a staged plan: stop, go on, or
// ask.
func (a *playbookApply) laterTasks() string {
	switch {
	case a.planFile != "":
		return "stop"
	case a.yes:
		return "go on"
	}
	return "ask"
}

// nothingWritten returns the message for a run that stops after its preview. It names the unguarded tasks with
// check_mode: false, because those really ran during the preview.
func nothingWritten(previewed *journal.Journal) string {
	if previewed == nil || len(previewed.UnguardedTasksRun()) == 0 {
		return "Nothing was written."
	}
	ran := report.RedactorForRun(previewed).MaskDistinctiveSecrets(strings.Join(previewed.UnguardedTasksRun(), ", "))
	return "Nothing was written by a guarded task. These tasks have check_mode: false, and ran in the preview: " + ran
}

// approve returns the plan for the real run. That is the saved plan if the new preview still matches it, or else the
// preview's own plan once the user has confirmed it.
func (a *playbookApply) approve(ctx context.Context, saved *planfile.PlaybookPlan, previewed *journal.Journal) (*planfile.PlaybookPlan,
	error) {
	if saved == nil {
		made, shown := run.PlanAndReport(previewed)
		return made, a.confirm(ctx, shown)
	}
	err := run.CompareWithPlan(&saved.Plan, previewed)
	if len(saved.Hosts) == 0 { // A version 1 plan lists no hosts or tasks, so they are taken from the preview that matched it.
		now := plan.New(previewed)
		saved.Hosts = now.Hosts
		saved.Tasks = now.Tasks
	}
	return saved, err
}

// prepare fails early if the plan cannot be applied, or if the run needs confirmation and there is no terminal.
func (a *playbookApply) prepare() (approved *planfile.PlaybookPlan, err error) {
	switch {
	case a.planFile != "":
		if approved, err = planfile.LoadPlaybook(a.planFile); err == nil && approved.End != nil && !a.staged {
			err = fmt.Errorf("%s is the plan of one stage, which ends %s; pass --staged to carry it out", a.planFile, approved.End)
		}
	case !a.yes:
		if a.terminal, err = findTerminal(false); err != nil {
			err = errors.New("there is no terminal to ask on; pass --yes or --plan, or use 'hawser playbook diff' to preview")
		}
	}
	return approved, err
}

func (a *playbookApply) confirm(ctx context.Context, shown report.Run) error {
	if err := (&OutputFlag{}).PrintReport(shown); err != nil && !errors.Is(err, ErrChanges) {
		return err
	}
	idle := shown.ChangesNothing() && len(shown.Skipped)+len(shown.Unguarded)+len(shown.MayRun) == 0
	if !a.yes && !idle && !a.terminal.confirm(ctx, shown.Text(false), "Run the playbook?") {
		return ErrChanges
	}
	return nil
}
