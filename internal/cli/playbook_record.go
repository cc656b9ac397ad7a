package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/engine/lease"
	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/engine/undo"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/run"
)

// historyFlags holds the flags with which hawser playbook apply records its run, and the steps that it then takes.
type historyFlags struct {
	console       *Console
	name          string
	maxRuns       int
	lockTimeout   time.Duration
	undoOnFailure bool
	revertRelease undo.ReleaseFunc
	// keeper is nil if no history is named.
	keeper *run.LockKeeper
	// previewIsReadOnly is set if the preview may not write, and so takes no lock.
	previewIsReadOnly bool
	// isStillWriting is set if a task has outlived Ansible, so that the lock must not be released.
	isStillWriting bool
}

func (h *historyFlags) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&h.name, "history", "",
		"record the run as NAMESPACE/NAME, under a lock, so that it can be undone (default: $HAWSER_HISTORY)")
	flags.IntVar(&h.maxRuns, "history-max", history.DefaultMax, "how many runs the history keeps; 0 keeps all")
	flags.BoolVar(&h.undoOnFailure, "undo-on-failure", false, "undo the run at once if it fails; the exit code is still 2")
	addLockTimeoutFlag(command, &h.lockTimeout)
}

func addLockTimeoutFlag(command *cobra.Command, timeout *time.Duration) {
	command.Flags().DurationVar(timeout, "lock-timeout", 0, "how long to wait if another run holds the history's lock, such as 10m")
}

// readLockTimeout completes --lock-timeout from HAWSER_LOCK_TIMEOUT, and checks it.
func readLockTimeout(command *cobra.Command, timeout *time.Duration) (err error) {
	if !command.Flags().Changed("lock-timeout") {
		*timeout, err = run.ParseLockTimeout(os.Getenv("HAWSER_LOCK_TIMEOUT"))
	} else if *timeout < 0 {
		err = errors.New("--lock-timeout must not be negative")
	}
	return err
}

// prepare checks the flags, and completes them from the environment.
func (h *historyFlags) prepare(command *cobra.Command, playbook string) (err error) {
	given := command.Flags().Changed
	if !given("history") {
		h.name = os.Getenv("HAWSER_HISTORY")
	}
	if h.name == "" && !given("history") {
		for _, flag := range []string{"history-max", "lock-timeout", "undo-on-failure"} {
			if given(flag) && (flag != "undo-on-failure" || h.undoOnFailure) {
				return fmt.Errorf("--%s needs --history", flag)
			}
		}
		return nil
	}
	if value := os.Getenv("HAWSER_HISTORY_MAX"); value != "" && !given("history-max") && command.Flags().Set("history-max", value) != nil {
		return fmt.Errorf("HAWSER_HISTORY_MAX is %q; set it to a number of runs", value)
	}
	if h.maxRuns < 0 {
		return errors.New("--history-max must not be negative; 0 keeps all runs")
	}
	if err := readLockTimeout(command, &h.lockTimeout); err != nil {
		return err
	}
	settings, err := run.NewHistorySettings(command.Context(), h.name, playbook, h.maxRuns, h.lockTimeout)
	h.keeper = &run.LockKeeper{Settings: settings, Secrets: &h.console.Redactor.Secrets}
	return err
}

// keepLocks renews the locks that the playbook's tasks take, and returns the function that releases them.
func (h *historyFlags) keepLocks(ctx context.Context) (release func()) {
	if h.keeper == nil {
		return func() {}
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	go h.keeper.RenewUntilDone(renewing)
	return func() {
		stop()
		if h.isStillWriting {
			return
		}
		if err := h.keeper.Release(ctx); err != nil {
			h.console.Warn(err.Error())
		}
	}
}

// checkUndoReaches fails if --undo-on-failure could not undo the run in one of the clusters that its preview writes to. The
// controller has the credentials of its own tasks. For those of a managed host, it needs a context in its own kubeconfig.
func (h *historyFlags) checkUndoReaches(ctx context.Context, previewed *journal.Journal) error {
	if !h.undoOnFailure {
		return nil
	}
	var checked []journal.Server
	for _, call := range previewed.Calls {
		for _, e := range call.Entries {
			if call.AlwaysCheck || !e.MayHaveHappened() || slices.Contains(checked, e.Server) {
				continue
			}
			checked = append(checked, e.Server)
			isKept := slices.ContainsFunc(h.keeper.Locks(), func(lock run.HeldLock) bool { return lock.Server.IsSameCluster(e.Server) })
			if isKept || h.previewIsReadOnly && !call.Remote {
				continue
			}
			if err := h.lockFromController(ctx, e.Server); err != nil {
				return fmt.Errorf("--undo-on-failure undoes from this machine, and the task %q reaches its cluster from %s; "+
					"make that cluster the current context of this machine's kubeconfig: %w", call.Task.Name, call.Task.Host, err)
			}
		}
	}
	return nil
}

func (h *historyFlags) lockFromController(ctx context.Context, server journal.Server) error {
	connection, err := (&clusterFlags{}).connect(h.console, func(string) {})
	if err != nil {
		return err
	}
	identity, err := connection.IdentifyCluster(ctx)
	if err != nil {
		return err
	}
	lock := run.NewHeldLock(connection, identity)
	if !lock.Server.IsSameCluster(server) {
		return fmt.Errorf("%s is another cluster", lock.Server.URL)
	}
	session := h.keeper.Settings.NewSession(connection, recording.SessionState{})
	if err := session.Acquire(ctx, h.lockTimeout, func(*lease.HeldError) {}); err != nil {
		return err
	}
	lock.SessionState = session.SessionState
	h.keeper.Add(lock)
	return nil
}

// finish completes the run's record and, with --undo-on-failure, undoes a failed run. It returns the command's error.
func (h *historyFlags) finish(ctx context.Context, done run.PlaybookResult, failure error) error {
	if h.keeper == nil {
		return failure
	}
	if h.isStillWriting = done.StillRunning; h.isStillWriting {
		return errors.Join(failure, errors.New("a task is still writing, so the history's lock is left to expire"))
	}
	name := h.keeper.Settings.Name
	conclude := h.keeper.Settings.Conclude(done.Journal, failure != nil)
	recorded, err := h.keeper.Finish(ctx, conclude)
	if err == nil && len(recorded) == 0 && !done.Journal.HasRealWrites() && conclude(journal.Server{}).IsFailedOrUnguarded() {
		fmt.Fprintln(os.Stderr, h.keeper.DescribeUnrecordedRun())
	}
	if err != nil && failure == nil {
		h.console.Warn(err.Error() + "; the run can still be undone")
	} else if err != nil {
		failure = errors.Join(failure, err)
	}
	for _, line := range h.keeper.Describe(recorded) {
		fmt.Fprintln(os.Stderr, h.console.printable(line))
	}
	switch {
	case failure == nil || len(recorded) == 0:
		return failure
	case !h.undoOnFailure || ctx.Err() != nil:
		return fmt.Errorf("%w\nTo take the run back: hawser playbook undo %s", failure, name)
	}
	for _, one := range recorded {
		fmt.Fprintln(os.Stderr, h.console.printable(fmt.Sprintf("The run has failed, so it is undone at %s.", one.Server.URL)))
		if err := h.undoFailedRun(ctx, one); err != nil {
			failure = errors.Join(failure, fmt.Errorf("the failed run is not undone at %s: %w", one.Server.URL, err))
		}
	}
	return failure
}

// undoFailedRun undoes the run in one cluster. The undo holds the lock under the run's name, so that no other run gets in between.
func (h *historyFlags) undoFailedRun(ctx context.Context, failed run.RecordedRun) error {
	connection, err := failed.Connect(&h.console.Redactor.Secrets, newProgress(h.console).warn)
	if err != nil {
		return err
	}
	session := h.keeper.Settings.NewSession(connection, recording.SessionState{})
	session.Run = session.Run.NewUndoOnFailure(time.Now())
	u := playbookUndo{
		console: h.console, yes: true, lockTimeout: h.lockTimeout, failedRunID: h.keeper.Settings.Run.ID,
		options: undo.Options{Timeout: defaultUndoTimeout, RevertRelease: h.revertRelease},
	}
	return u.underLock(ctx, session, failed.Number)
}
