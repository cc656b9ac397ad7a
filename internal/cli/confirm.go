package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// confirmation holds the flags and steps that apply and delete share: show the preview, ask, write, wait and summarise.
type confirmation struct {
	console            *Console
	yes, wait, inOrder bool
	timeout            time.Duration
	condition          string
	readOnly           ReadOnlyFlag
	progress           *progress
	terminal           *terminal
}

func (c *confirmation) addFlags(command *cobra.Command, until string) {
	flags := command.Flags()
	flags.BoolVarP(&c.yes, "yes", "y", false, "skip the diff and the question")
	flags.BoolVar(&c.wait, "wait", false, "write everything, then wait "+until)
	flags.BoolVar(&c.inOrder, "wait-in-order", false, "go in the written order, and wait for each object before the next")
	flags.DurationVar(&c.timeout, "wait-timeout", 2*time.Minute, "how long to wait")
	c.readOnly.AddFlag(command)
}

func (c *confirmation) prepare(command *cobra.Command, options *reconcile.Options) error {
	if given := command.Flags().Changed; c.yes && given("read-only") && c.readOnly.On && !given("plan") {
		return errors.New("--read-only is for the preview, which --yes skips; to write nothing, use 'hawser diff --read-only'")
	}
	c.progress = newProgress(c.console)
	options.Warn = c.progress.warn
	options.Progress = c.progress.event
	options.CRDTimeout = c.timeout
	if !c.wait && !c.inOrder && c.condition == "" {
		if command.Flags().Changed("wait-timeout") {
			return errors.New("--wait-timeout needs --wait")
		}
		return nil
	}
	options.Wait = &wait.Options{Timeout: c.timeout, Interval: 2 * time.Second, Together: !c.inOrder}
	if c.condition != "" {
		conditionType, rest, _ := strings.Cut(c.condition, "=")
		status, reason, _ := strings.Cut(rest, ":")
		statuses := []string{"True", "False", "Unknown"}
		i := slices.IndexFunc(statuses, func(s string) bool { return strings.EqualFold(s, cmp.Or(status, "True")) })
		if i < 0 || conditionType == "" {
			return fmt.Errorf("--wait-condition must be like Available or Available=False, not %q", c.condition)
		}
		options.Wait.Condition = &ready.Condition{Type: conditionType, Status: statuses[i], Reason: reason}
	}
	return nil
}

// requireTerminal fails early if the run needs confirmation and there is no terminal to ask on.
func (c *confirmation) requireTerminal(in *inputFlags) (err error) {
	if !c.yes {
		c.terminal, err = findTerminal(in.readsStdin())
	}
	return err
}

func (c *confirmation) run(ctx context.Context, m run.ManifestsRun, display change.DisplaySettings) error {
	if c.yes {
		interrupt.IgnoreSIGPIPE()
		return c.finish(m.Apply(ctx))
	}
	m.ReadOnly = c.readOnly.On
	p, entries, err := m.Plan(ctx)
	if err != nil {
		return err
	}
	shown := runOf(c.console, display, entries, journal.Notices{}, m.Connection.ServerForReport())
	if err := (&OutputFlag{}).PrintReport(shown); errors.Is(err, ErrChanges) {
		question := fmt.Sprintf("Make these changes on %s?", c.console.Redactor.MaskMessage(m.Connection.Config().REST.Host))
		if !c.terminal.confirm(ctx, shown.Text(false), question) {
			fmt.Fprintln(os.Stderr, "Nothing was written.")
			return ErrChanges
		}
	} else if err != nil || m.Options.Wait == nil {
		return err
	}
	// The confirmed preview is applied as a plan, so nothing is written if the cluster changed while the user was
	// reading it.
	interrupt.IgnoreSIGPIPE()
	return c.finish(m.ApplyPlan(ctx, p))
}

// finish prints a summary of what a run changed, even if it failed.
func (c *confirmation) finish(written []journal.Entry, err error) error {
	entries := change.EntriesForCounting(journal.NetChanges(written))
	c.progress.stop()
	if err == nil || len(entries) > 0 {
		summary := report.CountActions(entries).DoneLine()
		if _, closed := fmt.Println(summary); closed != nil {
			fmt.Fprintln(os.Stderr, summary)
		}
	}
	return err
}
