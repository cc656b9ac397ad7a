package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/install"
)

func collectionCommand() *cobra.Command {
	var path string
	var dropIn bool
	target := func(command *cobra.Command) (install.Target, []string, error) {
		searchPath := install.SearchPath(command.Context())
		t, err := install.NewTarget(cmp.Or(path, searchPath[0]), func(format string, args ...any) {
			_, _ = fmt.Fprintf(command.OutOrStdout(), format+"\n", args...)
		})
		return t, searchPath, err
	}
	add := &cobra.Command{
		Use:   "install",
		Short: "Install the collection hawser.k8s, with its engine",
		Example: `  # Run playbooks written for kubernetes.core on Hawser
  hawser collection install --drop-in

  # Install for one project only
  hawser collection install --drop-in --path ./collections`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			t, searchPath, err := target(command)
			if err != nil {
				return err
			}
			engines, err := enginesDir()
			if err == nil {
				err = t.Install(engines, dropIn)
			}
			if err == nil {
				t.Survey(command.Context(), searchPath)
			}
			return err
		},
	}
	add.Flags().BoolVar(&dropIn, "drop-in", false, "also redirect kubernetes.core to it; a real kubernetes.core there is set aside")
	remove := &cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the collection and its redirects, and put kubernetes.core back",
		Example: "  hawser collection uninstall",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			t, _, err := target(command)
			if err != nil {
				return err
			}
			return t.Uninstall()
		},
	}
	command := &cobra.Command{Use: "collection", Short: "Install or remove the Ansible collection"}
	command.PersistentFlags().StringVar(&path, "path", "", "the folder that holds ansible_collections (default: the first on Ansible's collections path)")
	command.AddCommand(add, remove)
	return command
}
