package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/ansible/install"
)

func collectionInstallCommand(path *string) *cobra.Command {
	var dropIn bool
	command := &cobra.Command{
		Use:   "install",
		Short: "Install the collection hawser.k8s, with its engine",
		Example: `  # Run playbooks written for kubernetes.core on Hawser
  hawser collection install --drop-in

  # Install for one project only
  hawser collection install --drop-in --path ./collections`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return installCollection(command, *path, dropIn) },
	}
	command.Flags().BoolVar(&dropIn, "drop-in", false,
		"also route the tasks of kubernetes.core to it; a real kubernetes.core there is set aside")
	return command
}

func installCollection(command *cobra.Command, path string, dropIn bool) error {
	folders := install.CollectionsPath(command.Context())
	target, err := install.NewCollectionsFolder(cmp.Or(path, folders[0].Root), linePrinter(command))
	if err != nil {
		return err
	}
	engines, err := enginesDir()
	if err != nil {
		return err
	}
	if err := target.Install(engines); err != nil {
		return err
	}
	if dropIn || target.HasDropIn() {
		folders = install.WithSitePackagesFolders(command.Context(), folders)
		if err := target.InstallDropIn(folders); err != nil {
			return err
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	target.WarnOfProblems(folders, here)
	return nil
}
