package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/run"
)

var cascades = map[string]metav1.DeletionPropagation{
	"background": metav1.DeletePropagationBackground,
	"foreground": metav1.DeletePropagationForeground,
	"orphan":     metav1.DeletePropagationOrphan,
}

func deleteCommand(console *Console) *cobra.Command {
	var in inputFlags
	var s displayFlags
	c := confirmation{console: console}
	var cascade string
	var gracePeriod int64
	options := reconcile.Options{State: reconcile.Absent}
	command := &cobra.Command{
		Use:   "delete (-f FILE | -k FOLDER)",
		Short: "Show what would go, ask, and delete it",
		Long: "Delete the objects that manifests name. One that is already gone is no error.\n\n" +
			"The exit code is 0 when done, 1 if you decline and 2 for an error.",
		Example: `  # Delete what a folder defines, and wait until it is gone
  hawser delete -f manifests/ -n shop --wait`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			policy, known := cascades[cascade]
			if !known {
				return fmt.Errorf("--cascade must be background, foreground or orphan, not %q", cascade)
			}
			if command.Flags().Changed("selector") && in.selector == "" {
				return fmt.Errorf("--selector is empty, which would select every object; drop it to mean that")
			}
			options.Delete.PropagationPolicy = &policy
			if gracePeriod >= 0 {
				options.Delete.GracePeriodSeconds = &gracePeriod
			}
			for _, err := range []error{c.prepare(command, &options), s.complete(&options, console), c.requireTerminal(&in)} {
				if err != nil {
					return err
				}
			}
			client, targets, err := in.open(command.Context(), c.progress)
			if err != nil {
				return err
			}
			for _, target := range targets {
				if target.Object.Namespace() == "" {
					target.Object.Set(client.Config().Namespace, "metadata", "namespace")
				}
			}
			return c.run(command.Context(), run.ManifestsRun{Connection: client, Targets: targets, Options: options}, s.display)
		},
	}
	in.addFlags(command)
	s.addFlags(command)
	addConcurrencyFlags(command, &options)
	c.addFlags(command, "until the objects are gone")
	command.Flags().StringVar(&cascade, "cascade", "background", "what happens to dependents: background, foreground or orphan")
	command.Flags().Int64Var(&gracePeriod, "grace-period", -1, "the seconds that a pod has to stop; negative leaves it to the pod")
	return command
}
