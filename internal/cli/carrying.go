package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/plan"
	"github.com/hawser-k8s/hawser/internal/ready"
	"github.com/hawser-k8s/hawser/internal/reconcile"
)

// carrying is how apply and delete get from a preview to a finished run: ask, write, wait, sum up.
type carrying struct {
	yes, wait, inOrder bool
	timeout            time.Duration
	condition          string
	progress           *progress
	keyboard           io.Reader
}

func (c *carrying) addFlags(command *cobra.Command, until string) {
	flags := command.Flags()
	flags.BoolVarP(&c.yes, "yes", "y", false, "skip the diff and the question")
	flags.BoolVar(&c.wait, "wait", false, "write everything, then wait "+until)
	flags.BoolVar(&c.inOrder, "wait-in-order", false, "go in the written order, and wait for each object before the next")
	flags.DurationVar(&c.timeout, "wait-timeout", 2*time.Minute, "how long to wait")
}

func (c *carrying) prepare(command *cobra.Command, options *reconcile.Options) error {
	c.progress = newProgress()
	options.Warn, options.Progress = c.progress.warn, c.progress.event
	if !c.wait && !c.inOrder && c.condition == "" {
		if command.Flags().Changed("wait-timeout") {
			return errors.New("--wait-timeout needs --wait")
		}
		return nil
	}
	options.Wait = &reconcile.Wait{Timeout: c.timeout, Interval: 2 * time.Second, Together: !c.inOrder}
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

// canAsk refuses, before any work, a run that nobody could confirm.
func (c *carrying) canAsk(in *inputs) error {
	switch {
	case c.yes:
		return nil
	case in.readsStdin() && term.IsTerminal(int(os.Stdout.Fd())):
		if keyboard, err := os.Open("/dev/tty"); err == nil {
			c.keyboard = keyboard
			return nil
		}
	case !in.readsStdin() && term.IsTerminal(int(os.Stdin.Fd())):
		c.keyboard = os.Stdin
		return nil
	}
	return errors.New("there is no terminal to ask on; pass --yes, or use 'hawser diff' to preview")
}

func (c *carrying) run(ctx context.Context, client *cluster.Client, targets []reconcile.Target, options reconcile.Options) error {
	if c.yes {
		return c.finish(ctx, func() (reconcile.Report, error) { return reconcile.Run(ctx, client, targets, options) })
	}
	report, err := preview(ctx, client, targets, options)
	if err != nil {
		return err
	}
	if err := (&Output{}).Print(report.Changes()); errors.Is(err, ErrChanges) {
		if !c.confirm(ctx, client) {
			fmt.Fprintln(os.Stderr, "Nothing was written.")
			return ErrChanges
		}
	} else if err != nil || options.Wait == nil {
		return err
	}
	// What was confirmed is a plan: if the cluster changed while the user read it, nothing is written.
	return c.finish(ctx, func() (reconcile.Report, error) {
		return plan.New(targets, options, report).Carry(ctx, client, options)
	})
}

func (c *carrying) confirm(ctx context.Context, client *cluster.Client) bool {
	fmt.Fprintf(os.Stderr, "Make these changes on %s? [y/N] ", client.Config.REST.Host)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.keyboard).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		return false
	}
}

// finish prints what a run changed, also if it failed.
func (c *carrying) finish(ctx context.Context, run func() (reconcile.Report, error)) error {
	report, err := run()
	var entries []change.Entry
	for _, made := range report.Changes() {
		entries = append(entries, change.Entry{Action: made.Action})
	}
	err = everyFailure(ctx, report, err)
	if c.progress.stop(); err == nil || len(entries) > 0 {
		fmt.Println(change.Summarise(entries).Done())
	}
	return err
}
