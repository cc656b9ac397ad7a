package cli

import "github.com/spf13/cobra"

// refuseUnknownSubcommands makes an unknown subcommand an error at every level. Below the root, cobra would print the
// help and exit with 0.
func refuseUnknownSubcommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch {
		case command.Name() == "help":
			command.Args = knownHelpTopic
		case command.HasSubCommands() && !command.Runnable():
			command.Args = cobra.NoArgs
			command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
		}
	}
}

func knownHelpTopic(help *cobra.Command, args []string) error {
	topic, rest, err := help.Root().Find(args)
	if err != nil || !topic.HasSubCommands() {
		return err
	}
	return cobra.NoArgs(topic, rest)
}
