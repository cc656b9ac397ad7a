package cli

import (
	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
)

func diffCommand(console *Console) *cobra.Command {
	var w writeFlags
	var output OutputFlag
	var out string
	var readOnly ReadOnlyFlag
	command := &cobra.Command{
		Use:   "diff (-f FILE | -k FOLDER)",
		Short: "Show what apply would change",
		Long: "Show what apply would change, by the server's dry run or, with --read-only, by prediction.\n\n" +
			"The exit code is 0 for no change, 1 for changes and 2 for an error.",
		Example: `  # Preview a folder of manifests
  hawser diff -f manifests/ -n shop

  # Write a pull-request comment, and save the plan for 'hawser apply --plan'
  hawser diff -k overlays/production --prune --set-name shop -o markdown --out shop.plan`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			client, targets, err := w.open(command, newProgress(console))
			if err != nil {
				return err
			}
			p, entries, err := run.ManifestsRun{Connection: client, Targets: targets, Options: w.options, ReadOnly: readOnly.On}.Plan(ctx)
			if err != nil {
				return err
			}
			if out != "" {
				if p.Cluster, err = planfile.IdentifyCluster(ctx, client); err == nil {
					err = p.Save(out)
				}
				if err != nil {
					return err
				}
			}
			return output.Print(console, w.display, entries, journal.Notices{}, client.ServerForReport())
		},
	}
	w.addFlags(command)
	output.AddFlag(command)
	readOnly.AddFlag(command)
	command.Flags().StringVar(&out, "out", "", "save a plan in this file; it holds the values of Secrets")
	return command
}
