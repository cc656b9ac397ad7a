package cli

import (
	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/ansible/install"
)

func collectionUninstallCommand(path *string) *cobra.Command {
	return &cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the collection and its drop-in, and put kubernetes.core back",
		Example: "  hawser collection uninstall",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if *path == "" {
				*path = install.CollectionsPath(command.Context())[0].Root
			}
			target, err := install.NewCollectionsFolder(*path, linePrinter(command))
			if err != nil {
				return err
			}
			return target.Uninstall()
		},
	}
}
