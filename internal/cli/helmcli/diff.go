// Package helmcli is the "hawser helm" command, which the hawser-helm binary runs.
package helmcli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/change"
	"github.com/hawser-k8s/hawser/internal/charts"
	"github.com/hawser-k8s/hawser/internal/cli"
	"github.com/hawser-k8s/hawser/internal/release"
)

// Command returns "helm" with its subcommands.
func Command() *cobra.Command {
	helm := &cobra.Command{Use: "helm", Short: "Preview a Helm release", Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	helm.AddCommand(diffCommand())
	return helm
}

func diffCommand() *cobra.Command {
	var u upgrade
	var output cli.Output
	command := &cobra.Command{
		Use:   "diff RELEASE CHART",
		Short: "Show what installing or upgrading a release would change",
		Long: "Show what 'helm upgrade --install' with the same arguments would change, by the server's dry run.\n" +
			"CHART is a folder, an archive, a URL, REPOSITORY/NAME, or a name in --repo.\n\n" +
			"The exit code is 0 for no change, 1 for changes and 2 for an error.",
		Example: `  # Preview a local chart with production's values
  hawser helm diff web ./charts/web -n shop -f production.yaml --set image.tag=1.5.0

  # Write a pull-request comment for a new chart version
  hawser helm diff shop oci://registry.example.com/charts/shop --version 1.4.2 --reuse-values -o markdown`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("give a release's name and a chart; see '%s --help'", command.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			u.source.Ref = args[1]
			hidden := charts.CredentialsIn(append([]string{u.source.Ref, u.source.RepoURL}, u.values.Files...)...)
			home := charts.Open(nil, func(message string) { cli.Warn(change.Scrub(message, hidden)) })
			defer home.Close()
			hidden = append(hidden, home.StoredCredentials()...)
			changes, err := u.preview(command.Context(), home, args[0])
			if err != nil {
				return errors.New(change.Scrub(err.Error(), hidden))
			}
			return output.Print(changes)
		},
	}
	u.addFlags(command)
	output.AddFlag(command)
	return command
}

func (u *upgrade) preview(ctx context.Context, home *charts.Home, name string) ([]change.Change, error) {
	spec, err := u.settled()
	if err != nil {
		return nil, err
	}
	if spec.Values, err = home.Merge(ctx, u.values); err != nil {
		return nil, err
	}
	if spec.Chart, err = home.Load(ctx, u.source, charts.DependenciesFor(u.updateDependencies, true)); err != nil {
		return nil, err
	}
	if spec.PostRenderer, err = home.PostRenderer(ctx, u.postRenderer, u.postRendererArgs...); err != nil {
		return nil, err
	}
	target, err := release.Connect(home, u.credentials, u.namespace, name)
	if err != nil {
		return nil, err
	}
	target.DryRun, target.ShowSecrets = true, u.showSecrets
	outcome, err := target.Ensure(ctx, spec)
	return outcome.Changes, err
}
