package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/ansible/install"
)

func collectionStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Say which kubernetes.core Ansible would use from this folder",
		Long: `Say which kubernetes.core Ansible would use for a playbook in this folder, and why.

The exit code is 0 if the drop-in is in force, and 1 if it is not.`,
		Example: "  hawser collection status",
		Args:    cobra.NoArgs,
		PreRunE: refusePath,
		RunE: func(command *cobra.Command, _ []string) error {
			here, err := os.Getwd()
			if err != nil {
				return err
			}
			folders := install.WithSitePackagesFolders(command.Context(), install.CollectionsPath(command.Context()))
			if !install.PrintWhichCollectionIsUsed(folders, here, linePrinter(command)) {
				return ErrChanges
			}
			return nil
		},
	}
}
