package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/run/undorun"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

const defaultUndoTimeout = 5 * time.Minute

// playbookUndo holds the flags and steps of an undo, for the undo command and for --undo-on-failure.
type playbookUndo struct {
	console     *Console
	output      OutputFlag
	options     undo.Options
	yes         bool
	lockTimeout time.Duration
	// failedRunID is set by --undo-on-failure, which undoes only that run, and does so in all its clusters.
	failedRunID string
}

func playbookUndoCommand(console *Console, revertRelease undo.ReleaseFunc) *cobra.Command {
	u := playbookUndo{console: console, options: undo.Options{RevertRelease: revertRelease}}
	var cluster clusterFlags
	command := &cobra.Command{
		Use:   "undo NAMESPACE/NAME [RUN]",
		Short: "Preview taking a recorded run back, ask, and do it",
		Long: "Take back the latest run that 'hawser playbook apply --history' has recorded in a cluster, or all runs from a number on.\n" +
			"It needs neither the playbook nor Ansible. The report opens with what cannot come back.\n\n" +
			"An undo is a run too, so a second undo takes the first one back. After an undo that failed or was interrupted, it finishes\n" +
			"that undo instead.\n\n" +
			"The exit code is 0 when all that can be undone is, 1 if you decline, and 2 for a conflict or an error.",
		Example: `  # Take back the latest run
  hawser playbook undo deploy/site
  # Go back to before run 12, and also delete the claims that those runs created
  hawser playbook undo deploy/site 12 --prune-kinds PersistentVolumeClaim --yes`,
		Args: historyArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if revertRelease == nil {
				return execHelmBinary()
			}
			_, number, err := parseHistoryArgs(args)
			if err = errors.Join(err, checkPruneKinds(u.options.PruneKinds), readLockTimeout(command, &u.lockTimeout)); err != nil {
				return err
			}
			if u.options.Timeout <= 0 {
				return errors.New("--timeout must be more than 0; write it like 90s or 10m")
			}
			return u.run(command.Context(), cluster, args[0], number)
		},
	}
	cluster.addFlags(command)
	u.output.AddFlag(command)
	addLockTimeoutFlag(command, &u.lockTimeout)
	addPruneKindsFlag(command, &u.options.PruneKinds, "kinds that hold data and may be deleted all the same")
	command.Flags().BoolVarP(&u.yes, "yes", "y", false, "skip the question")
	command.Flags().BoolVar(&u.options.Force, "force", false, "overwrite later changes of the fields and releases that the run changed")
	command.Flags().BoolVar(&u.options.NoHooks, "no-hooks", false, "take releases back without running their charts' hooks")
	command.Flags().DurationVar(&u.options.Timeout, "timeout", defaultUndoTimeout,
		"how long to wait for a deletion, and for each Helm hook")
	return command
}

func (u *playbookUndo) run(ctx context.Context, cluster clusterFlags, name string, from int) error {
	settings, err := run.NewHistorySettings(ctx, name, "", history.DefaultMax, u.lockTimeout)
	if err != nil {
		return err
	}
	connection, err := cluster.connect(u.console, newProgress(u.console).warn)
	if err != nil {
		return err
	}
	session := settings.NewSession(connection, recording.SessionState{})
	// A mistyped name must not leave a Lease behind. A run that has yet to write holds the lock, and is waited for.
	if runs, _, err := session.Runs(ctx); err != nil {
		return err
	} else if len(runs) == 0 && session.LockHolder(ctx) == "" {
		return fmt.Errorf("the history %s: %w", session.Name, history.ErrNoRuns)
	}
	return u.underLock(ctx, session, from)
}

func (u *playbookUndo) underLock(ctx context.Context, session *recording.Session, from int) (err error) {
	u.options.OnWait = func(reason string) { fmt.Fprintln(os.Stderr, "Waiting:", u.console.printable(reason)) }
	if err := session.Acquire(ctx, u.lockTimeout, func(held *lease.HeldError) { u.options.OnWait(held.Error()) }); err != nil {
		return err
	}
	interrupt.IgnoreSIGPIPE()
	stopRenewing := session.Lock().KeepRenewed(ctx)
	defer func() {
		stopRenewing()
		if unreleased := session.Release(ctx); unreleased != nil {
			u.console.Warn(unreleased.Error())
		}
	}()
	r := &undorun.Run{Session: session, Redactor: u.console.Redactor, Options: u.options, UndoesOtherClusters: u.failedRunID != ""}
	runs, err := r.Load(ctx, from)
	if err == nil && u.failedRunID != "" && runs[len(runs)-1].ID != u.failedRunID {
		err = fmt.Errorf("another run has written since; 'hawser playbook undo %s %d' would undo that one too", session.Name, from)
	}
	if err == nil {
		err = u.approve(ctx, r)
	}
	if err != nil {
		if !errors.Is(err, ErrChanges) {
			return fmt.Errorf("%w\nThe undo wrote nothing.", err)
		}
		fmt.Fprintln(os.Stderr, "Nothing was written.")
		return err
	}
	result, err := r.Apply(ctx)
	return u.finish(session, result, err)
}

// approve shows the undo's preview, and returns nil if the undo may be carried out.
func (u *playbookUndo) approve(ctx context.Context, r *undorun.Run) error {
	shown, err := r.Preview(ctx)
	if err == nil {
		err = u.output.print(shown)
	}
	switch {
	case err != nil:
		return err
	case shown.Undo.IsBlockedByConflicts():
		conflicts := shown.Undo.Conflicts
		return fmt.Errorf("later changes are in the way; take them back first, or pass --force to overwrite them:\n  %s",
			strings.Join(conflicts, "\n  "))
	case u.yes || !shown.HasChanges():
		return nil
	}
	terminal, err := findTerminal(false)
	if err != nil {
		return errors.New("there is no terminal to ask on; pass --yes to carry the undo out")
	}
	if !terminal.confirm(ctx, shown.Text(false), fmt.Sprintf("Undo %s?", shown.Undo.Runs)) {
		return ErrChanges
	}
	return nil
}

// finish prints what an undo has done. It calls the runs undone only if nothing of them is left.
func (u *playbookUndo) finish(session *recording.Session, result undorun.Result, failure error) error {
	changes := change.EntriesForCounting(journal.NetChanges(result.Written))
	runs, counts := session.Run.Undoes.String(), report.CountActions(changes).DoneLine()
	var line string
	switch verdict := result.Verdict; {
	case failure != nil:
		return fmt.Errorf("%w\nThe undo of %s is not finished, and 'hawser playbook undo %s %d' finishes it. So far: %s",
			failure, runs, session.Name, session.Run.Undoes.From, counts)
	case !verdict.IsComplete():
		line = fmt.Sprintf("Only part of %s is undone. %s These are not as they were:\n  %s", runs, counts,
			strings.Join(slices.Concat(verdict.CannotComeBack, verdict.LeftInPlace), "\n  "))
	case result.Number == 0:
		return nil
	default:
		line = fmt.Sprintf("The undo of %s is done. %s", runs, counts)
	}
	if result.Number != 0 {
		line += fmt.Sprintf("\nThis undo is run %d of the history %s.", result.Number, session.Name)
	}
	fmt.Fprintln(os.Stderr, u.console.printable(line))
	return nil
}
