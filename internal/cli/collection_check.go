package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/ansible/migration"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

func collectionCheckCommand(console *Console) *cobra.Command {
	return &cobra.Command{
		Use:   "check [DIR]",
		Short: "Name the tasks that meet a difference from kubernetes.core",
		Long: `Read the playbooks and roles in DIR, by default the current folder, and print each difference from
kubernetes.core that they meet, with what to do and the tasks that meet it. Nothing is run, so what a
variable holds is not seen.

The exit code is 0 if there is no such task, and 1 if there is.`,
		Example: "  hawser collection check .",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: refusePath,
		RunE: func(command *cobra.Command, args []string) error {
			folder := "."
			if len(args) > 0 {
				folder = args[0]
			}
			skip := func(file string, err error) { console.Warn(fmt.Sprintf("skipped %s: %v", file, err)) }
			findings, err := migration.FindIncompatibleTasks(folder, skip)
			if err != nil {
				return err
			}
			for _, line := range migration.FormatFindings(findings) {
				linePrinter(command)("%s", change.EscapeControlCharacters(line))
			}
			if len(findings) > 0 {
				return ErrChanges
			}
			return nil
		},
	}
}
