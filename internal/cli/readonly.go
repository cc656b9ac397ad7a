package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/run"
)

// ReadOnlyFlag holds the --read-only flag of a command that previews. HAWSER_READ_ONLY also turns it on.
type ReadOnlyFlag struct{ On bool }

// AddFlag adds --read-only to a command.
func (r *ReadOnlyFlag) AddFlag(command *cobra.Command) {
	command.Flags().BoolVar(&r.On, "read-only", false, "preview with reads alone, and predict each change instead of asking for a dry run")
	command.PreRunE = func(*cobra.Command, []string) error {
		isSet, err := run.ParseReadOnlyVariable(os.Getenv("HAWSER_READ_ONLY"))
		r.On = r.On || isSet
		return err
	}
}
