package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hawser-k8s/hawser/internal/change"
)

var formats = []string{"text", "markdown", "json"}

// Output is the -o flag of a command that previews changes.
type Output struct{ format string }

// AddFlag adds -o to a command.
func (o *Output) AddFlag(command *cobra.Command) {
	o.format = formats[0]
	command.Flags().VarP((*formatValue)(&o.format), "output", "o", "text, markdown or json")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// Print prints a preview on standard output. It returns ErrChanges if there are any.
func (o *Output) Print(changes []change.Change) error {
	entries := change.Entries(changes)
	var view string
	switch o.format {
	case "markdown":
		view = change.Markdown([]change.Section{{Check: true, Changes: entries}}, change.CommentLimit)
	case "json":
		view = change.JSON(entries)
	default:
		view = change.Text(entries, isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "")
	}
	if _, err := io.WriteString(os.Stdout, view); err != nil || len(changes) == 0 {
		return err
	}
	return ErrChanges
}

// isTerminal is false for a terminal that cannot take escape sequences.
func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// formatValue refuses a wrong format before any work is done.
type formatValue string

func (f *formatValue) String() string { return string(*f) }
func (f *formatValue) Type() string   { return "format" }

func (f *formatValue) Set(value string) error {
	if !slices.Contains(formats, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(formats, ", "))
	}
	*f = formatValue(value)
	return nil
}
