package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/run"
)

func playbookDiffCommand() *cobra.Command {
	var output OutputFlag
	var out string
	var flags previewFlags
	command := &cobra.Command{
		Use:   "diff PLAYBOOK [-- ANSIBLE_ARGS]",
		Short: "Show what a playbook would change",
		Long: "Run ansible-playbook --check so that each task sees what the earlier ones would write, and print one report.\n" +
			"Ansible's own output goes to standard error.\n\n" +
			"The report and the plan mask the values of Secrets, what no_log tasks write, and what has the form of a credential:\n" +
			"a value under a name such as DB_PASSWORD, a URL's password, a private key. Other values are shown, also vaulted ones.\n\n" +
			"The exit code is 0 for no change, 1 for changes, a skipped task that could matter or the end of a stage,\n" +
			"and 2 for an error or a preview that did not reach the end.",
		Example: `  # Write a pull-request comment, and save the plan for 'hawser playbook apply --plan'
  hawser playbook diff site.yml -o markdown --out site.plan -- -i production`,
		Args: playbookArgs,
		RunE: func(command *cobra.Command, args []string) error {
			j, err := newPlaybook(command.Context(), args, flags).preview(command.Context(), nil)
			if j == nil {
				return err
			}
			made, shown := run.PlanAndReport(j)
			if err == nil && out != "" {
				err = made.Save(out)
			}
			return cmp.Or(err, output.PrintReport(shown))
		},
	}
	flags.addFlags(command)
	output.AddFlag(command)
	command.Flags().StringVar(&out, "out", "", "save a plan in this file; it holds the masked report, and fingerprints")
	return command
}
