package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

func collectionCommand(console *Console) *cobra.Command {
	command := &cobra.Command{Use: "collection", Short: "Install, check or remove the Ansible collection"}
	path := command.PersistentFlags().String("path", "",
		"for install and uninstall, the folder that holds ansible_collections (default: the first on Ansible's collections path)")
	command.AddCommand(collectionCheckCommand(console), collectionInstallCommand(path),
		collectionStatusCommand(), collectionUninstallCommand(path))
	return command
}

// refusePath rejects --path for the subcommands on which it would have no effect.
func refusePath(command *cobra.Command, _ []string) error {
	if command.Flags().Changed("path") {
		return errors.New("--path is only for install and uninstall; see '" + command.CommandPath() + " --help'")
	}
	return nil
}

// linePrinter returns a function that prints one formatted line on the command's output.
func linePrinter(command *cobra.Command) func(string, ...any) {
	return func(format string, args ...any) {
		_, _ = fmt.Fprintf(command.OutOrStdout(), format+"\n", args...)
	}
}
