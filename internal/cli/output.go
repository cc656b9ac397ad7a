package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

// OutputFlag holds the -o flag of a command that previews changes, and prints the report in that format.
type OutputFlag struct{ format string }

// AddFlag adds -o to a command.
func (o *OutputFlag) AddFlag(command *cobra.Command) {
	o.format = report.OutputFormats[0]
	command.Flags().VarP((*formatValue)(&o.format), "output", "o", "text, markdown, json or html")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.OutputFormats, cobra.ShellCompDirectiveNoFileComp))
}

// Print prints the report of a preview of manifests or a chart on standard output. It returns ErrChanges unless the
// preview proves that nothing changes.
func (o *OutputFlag) Print(c *Console, display change.DisplaySettings, entries []journal.Entry, notices journal.Notices,
	servers ...journal.Server) error {
	return o.PrintReport(runOf(c, display, entries, notices, servers...))
}

func runOf(c *Console, display change.DisplaySettings, entries []journal.Entry, notices journal.Notices,
	servers ...journal.Server) report.Run {
	notices.Warnings = c.Warnings()
	for i, warning := range notices.RedundantWarnings {
		notices.RedundantWarnings[i] = c.printable(warning)
	}
	return report.FromJournalEntries(display, entries, notices, servers, time.Now())
}

// PrintReport prints a finished report on standard output. It returns ErrChanges if there are changes, or if the preview
// is incomplete.
func (o *OutputFlag) PrintReport(run report.Run) error {
	if err := o.print(run); err != nil || run.ChangesNothing() {
		return err
	}
	return ErrChanges
}

// document is a report or a list of runs, which can be printed in each output format.
type document interface {
	Text(colour bool) string
	Markdown(limit int) string
	JSON() string
	HTML() string
}

func (o *OutputFlag) print(d document) error {
	var view string
	switch o.format {
	case "markdown":
		view = d.Markdown(report.GitHubCommentLimit)
	case "json":
		view = d.JSON()
	case "html":
		view = d.HTML()
	default:
		view = d.Text(isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "")
	}
	_, err := io.WriteString(os.Stdout, view)
	return err
}

// isTerminal reports whether a file is a terminal that accepts escape sequences.
func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// formatValue is the flag value for -o. It rejects an unknown format before any work is done.
type formatValue string

func (f *formatValue) String() string { return string(*f) }
func (f *formatValue) Type() string   { return "format" }

func (f *formatValue) Set(value string) error {
	if !slices.Contains(report.OutputFormats, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(report.OutputFormats, ", "))
	}
	*f = formatValue(value)
	return nil
}
