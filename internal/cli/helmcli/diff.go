// Package helmcli is the "hawser helm" command, which runs in the hawser-helm binary.
package helmcli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hawser-k8s/hawser/internal/cli"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
	"github.com/hawser-k8s/hawser/internal/helm/values"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/process/interrupt"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/change"
)

// Command returns the "helm" command with its subcommands.
func Command(console *cli.Console) *cobra.Command {
	helm := &cobra.Command{
		Use:   "helm",
		Short: "Preview a Helm release",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	helm.AddCommand(diffCommand(console))
	return helm
}

func diffCommand(console *cli.Console) *cobra.Command {
	u := upgradeFlags{console: console}
	var output cli.OutputFlag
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
			secrets := &console.Redactor.Secrets
			secrets.Add(download.CredentialsInURLs(append([]string{u.source.Ref, u.source.RepoURL}, u.values.Files...)...)...)
			home := home.Open(nil, console.Warn)
			home.Advice = advice.CommandFlags
			defer home.Close()
			home.StartPreview(nil)
			secrets.Add(append(repository.StoredCredentials(home), u.source.Password)...)
			log := &journal.Log{}
			outcome, err := u.preview(command.Context(), home, args[0], log)
			if err != nil && (len(outcome.Drift) == 0 || u.spec.Drift != release.FailOnDrift) {
				return err
			}
			display := change.DisplaySettings{Redactor: console.Redactor, ShowSecrets: u.showSecrets}
			notices := journal.Notices{Releases: outcome.ReleaseChanges(), Drift: outcome.Drift, RedundantWarnings: outcome.DriftWarnings}
			return cmp.Or(err, output.Print(console, display, log.Entries(), notices, log.Servers()...))
		},
	}
	u.addFlags(command)
	output.AddFlag(command)
	u.readOnly.AddFlag(command)
	return command
}

func (u *upgradeFlags) preview(ctx context.Context, home *home.Home, name string, log *journal.Log) (outcome release.Outcome, _ error) {
	spec, err := u.buildSpec()
	if err != nil {
		return outcome, err
	}
	if spec.Values, err = interrupt.AwaitOrCancel(ctx,
		func() (map[string]any, error) { return values.Merge(ctx, home, u.values) }); err != nil {
		return outcome, err
	}
	if spec.Chart, err = charts.Load(ctx, home, u.source, charts.DependencyPolicyFor(u.updateDependencies, true)); err != nil {
		return outcome, err
	}
	if spec.PostRenderer, err = charts.FindPostRenderer(ctx, home, u.postRenderer, u.postRendererArgs...); err != nil {
		return outcome, err
	}
	manager, err := release.NewManager(home, u.credentials, u.previewInto(log), u.namespace, name)
	if err != nil {
		return outcome, err
	}
	return manager.InstallOrUpgrade(ctx, spec)
}

func (u *upgradeFlags) previewInto(log *journal.Log) release.OpenStoreFunc {
	return func(config *credentials.Config) (*store.Store, error) {
		connection, err := u.console.Connect(config, u.console.Warn)
		if err != nil {
			return nil, err
		}
		return connection.NewStore(store.Options{
			Mode: store.Preview, ReadOnly: u.readOnly.On, Journal: log, FindsCascades: true, ListedRBAC: &plan.InMemoryStore{},
		}), nil
	}
}
