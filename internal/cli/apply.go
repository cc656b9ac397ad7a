package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/run/planfile"
)

// flagsAllowedWithPlan lists the flags that are allowed with --plan, because they do not change what the plan writes.
var flagsAllowedWithPlan = []string{
	"plan", "yes", "read-only", "kubeconfig", "context", "as", "as-group", "wait", "wait-timeout", "wait-condition", "wait-in-order",
}

func applyCommand(console *Console) *cobra.Command {
	var w writeFlags
	c := confirmation{console: console}
	var planFile string
	command := &cobra.Command{
		Use:   "apply (-f FILE | -k FOLDER | --plan FILE)",
		Short: "Show the changes, ask, and make them",
		Long: "Apply manifests as the k8s module does with apply: true.\n\n" +
			"The exit code is 0 when done, 1 if you decline and 2 for an error.",
		Example: `  # See the diff, confirm, and wait for the rollouts
  hawser apply -f manifests/ -n shop --wait

  # In a pipeline
  hawser apply -k overlays/production --prune --set-name shop --yes

  # Carry out exactly what 'hawser diff --out' showed
  hawser apply --plan shop.plan`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := c.prepare(command, &w.options); err != nil {
				return err
			}
			if command.Flags().Changed("plan") {
				return applyPlan(command, &w, &c, planFile)
			}
			if err := c.requireTerminal(&w.inputFlags); err != nil {
				return err
			}
			client, targets, err := w.open(command, c.progress)
			if err != nil {
				return err
			}
			return c.run(command.Context(), run.ManifestsRun{Connection: client, Targets: targets, Options: w.options}, w.display)
		},
	}
	w.addFlags(command)
	c.addFlags(command, "until the objects are ready")
	command.Flags().StringVar(&c.condition, "wait-condition", "",
		"wait for a status condition in place of readiness: TYPE, TYPE=STATUS or TYPE=STATUS:REASON")
	command.Flags().StringVar(&planFile, "plan", "", "carry out a saved plan, without asking")
	return command
}

func applyPlan(command *cobra.Command, w *writeFlags, c *confirmation, path string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(flagsAllowedWithPlan, flag.Name) {
			err = fmt.Errorf("--%s cannot be used with --plan, which carries out exactly what was saved; give it to 'hawser diff --out'",
				flag.Name)
		}
	})
	if err != nil {
		return err
	}
	p, err := planfile.LoadManifests(path)
	if err != nil {
		return err
	}
	client, err := w.connect(c.progress)
	if err != nil {
		return err
	}
	ctx := command.Context()
	interrupt.IgnoreSIGPIPE()
	if err := p.CheckCluster(ctx, client); err != nil {
		return err
	}
	return c.finish(run.ManifestsRun{Connection: client, Options: w.options, ReadOnly: c.readOnly.On}.ApplyPlan(ctx, p))
}
