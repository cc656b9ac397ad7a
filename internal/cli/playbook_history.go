package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/engine/recording"
	"github.com/hawser-k8s/hawser/internal/model/history"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

func playbookHistoryCommand(console *Console) *cobra.Command {
	var output OutputFlag
	var cluster clusterFlags
	command := &cobra.Command{
		Use:   "history NAMESPACE/NAME [RUN]",
		Short: "List the recorded runs, or print the report of one",
		Long: "List the runs that 'hawser playbook apply --history' has recorded in a cluster.\n" +
			"With a number, print that run's report.\n\n" +
			"The exit code is 0, or 2 for an error.",
		Example: `  hawser playbook history deploy/site
  hawser playbook history deploy/site 12 -o html > run.html`,
		Args: historyArgs,
		RunE: func(command *cobra.Command, args []string) error {
			name, number, err := parseHistoryArgs(args)
			if err != nil {
				return err
			}
			connection, err := cluster.connect(console, console.Warn)
			if err != nil {
				return err
			}
			h := recording.History{Store: connection.NewStore(store.Options{}), Name: name}
			if number == 0 {
				return listRuns(command.Context(), h, output)
			}
			return printRun(command.Context(), h, number, output)
		},
	}
	cluster.addFlags(command)
	output.AddFlag(command)
	return command
}

func historyArgs(command *cobra.Command, args []string) error {
	if len(args) < 1 || len(args) > 2 {
		return fmt.Errorf("give a history as NAMESPACE/NAME, and perhaps a run's number; see '%s --help'", command.CommandPath())
	}
	return nil
}

// parseHistoryArgs returns a history's name and the number of a run, or 0 if none is given.
func parseHistoryArgs(args []string) (name history.Name, number int, err error) {
	if name, err = history.ParseName(args[0]); err != nil || len(args) == 1 {
		return name, 0, err
	}
	if number, err = strconv.Atoi(args[1]); err != nil || number < 1 {
		return name, 0, fmt.Errorf("%q is not the number of a run; 'hawser playbook history %s' lists them", args[1], name)
	}
	return name, number, nil
}

// listRuns prints the list of runs. A run that cannot be read is listed as such, and is also an error.
func listRuns(ctx context.Context, h recording.History, output OutputFlag) error {
	runs, unreadable, err := h.Runs(ctx)
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		return fmt.Errorf("the history %s: %w", h.Name, history.ErrNoRuns)
	}
	list := report.RunList{History: h.Name.String()}
	for _, run := range runs {
		isRunning := false
		if unreadable[run.Number] == nil && run.FinalBatch == "" { // Only a run that reached its end has stored its counts.
			content, err := h.Entries(ctx, run)
			run.Counts, unreadable[run.Number] = history.CountChanges(content.Entries), err
			isRunning = run.HoldsLock(h.LockHolder(ctx))
		}
		list.Add(run, isRunning, unreadable[run.Number] != nil)
	}
	failures := []error{output.print(list)}
	for _, number := range slices.Sorted(maps.Keys(unreadable)) {
		failures = append(failures, unreadable[number])
	}
	return errors.Join(failures...)
}

func printRun(ctx context.Context, h recording.History, number int, output OutputFlag) error {
	runs, unreadable, err := h.Runs(ctx)
	i := slices.IndexFunc(runs, func(run history.Run) bool { return run.Number == number })
	switch {
	case err != nil || unreadable[number] != nil:
		return errors.Join(err, unreadable[number])
	case len(runs) == 0:
		return fmt.Errorf("the history %s: %w", h.Name, history.ErrNoRuns)
	case i < 0:
		kept := history.Range{From: runs[0].Number, To: runs[len(runs)-1].Number}
		return fmt.Errorf("the history %s: %w", h.Name, &history.NoSuchRunError{Number: number, Kept: kept})
	}
	content, err := h.Entries(ctx, runs[i])
	if err != nil {
		return err
	}
	shown, err := report.FromHistory(h.Name, runs[i], content, h.Store.ServerForReport())
	if err != nil {
		return fmt.Errorf("cannot read the report of run %d of the history %s: %w", number, h.Name, err)
	}
	return output.print(shown)
}
