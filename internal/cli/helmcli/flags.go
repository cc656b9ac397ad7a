package helmcli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hawser-k8s/hawser/internal/cli"
	"github.com/hawser-k8s/hawser/internal/cluster/credentials"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/drift"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	"github.com/hawser-k8s/hawser/internal/helm/values"
)

// upgradeFlags holds those flags of helm upgrade --install that affect what it changes.
type upgradeFlags struct {
	console                      *cli.Console
	spec                         release.Spec
	source                       charts.Source
	values                       values.Sources
	credentials                  credentials.Options
	namespace, kubeconfig        string
	postRenderer                 string
	postRendererArgs, ignores    []string
	reset, reuse, resetThenReuse bool
	devel, updateDependencies    bool
	showSecrets                  bool
	readOnly                     cli.ReadOnlyFlag
}

var (
	driftChoices      = []string{"warn", "correct", "fail", "ignore"}
	serverSideChoices = []string{"auto", "true", "false"}
)

func (u *upgradeFlags) addFlags(command *cobra.Command) {
	flags := command.Flags()
	spec := &u.spec
	flags.StringSliceVarP(&u.values.Files, "values", "f", nil, "a values file, a URL, or - for standard input; may be repeated")
	flags.StringArrayVar(&u.values.Set, "set", nil, "KEY=VALUE; may be repeated")
	flags.StringArrayVar(&u.values.SetString, "set-string", nil, "KEY=VALUE, whose value is always a string")
	flags.StringArrayVar(&u.values.SetJSON, "set-json", nil, "KEY=JSON, or a JSON object")
	flags.StringArrayVar(&u.values.SetFile, "set-file", nil, "KEY=FILE, whose value is the file's content")
	flags.StringArrayVar(&u.values.SetLiteral, "set-literal", nil, "KEY=VALUE, whose value is taken as it is, commas included")
	flags.BoolVar(&u.reset, "reset-values", false, "forget the previous revision's values")
	flags.BoolVar(&u.reuse, "reuse-values", false, "merge into the previous revision's values and defaults")
	flags.BoolVar(&u.resetThenReuse, "reset-then-reuse-values", false,
		"merge into the previous revision's values, with the new chart's defaults")

	flags.StringVar(&u.source.Version, "version", "", "the chart's version, or a constraint (default: the newest)")
	flags.BoolVar(&u.devel, "devel", false, "let the newest version be a prerelease")
	flags.StringVar(&u.source.RepoURL, "repo", "", "the URL of the repository that holds the chart")
	flags.StringVar(&u.source.Username, "username", "", "the user name for the repository or registry")
	flags.StringVar(&u.source.Password, "password", "", "its password; a stored login keeps it off the command line")
	flags.BoolVar(&u.source.PassCredentials, "pass-credentials", false, "send the credentials also to other hosts that the index names")
	flags.StringVar(&u.source.CAFile, "ca-file", "", "the certificate authorities of the chart's server")
	flags.StringVar(&u.source.CertFile, "cert-file", "", "a client certificate for the chart's server")
	flags.StringVar(&u.source.KeyFile, "key-file", "", "that certificate's key")
	flags.BoolVar(&u.source.Insecure, "insecure-skip-tls-verify", false, "do not check the certificate of the chart's server")
	flags.BoolVar(&u.source.PlainHTTP, "plain-http", false, "reach an OCI registry without TLS")
	flags.BoolVar(&u.updateDependencies, "dependency-update", false, "download the chart's dependencies, into a copy of it")

	flags.BoolVar(&spec.CreateNamespace, "create-namespace", false, "an install creates the namespace")
	flags.BoolVar(&spec.SkipCRDs, "skip-crds", false, "an install leaves out crds/")
	flags.BoolVar(&spec.SkipSchemaValidation, "skip-schema-validation", false, "do not check values against the chart's schema")
	flags.BoolVar(&spec.NoHooks, "no-hooks", false, "leave out hooks")
	flags.BoolVar(&spec.TakeOwnership, "take-ownership", false, "adopt objects that do not belong to the release")
	flags.BoolVar(&spec.Force, "force-replace", false, "upgrade in any case, replacing objects (also --force)")
	flags.BoolVar(&spec.Recreate, "recreate", false, "delete and create an object whose immutable field changes")
	flags.BoolVar(&spec.ForceConflicts, "force-conflicts", false, "apply on the server's side, taking fields from other managers")
	flags.StringVar(&spec.ServerSide, "server-side", "",
		"true, false or auto (default: client-side for an install, else the release's method)")
	flags.StringVar(&u.postRenderer, "post-renderer", "", "an executable or a plugin that rewrites the manifests")
	flags.StringArrayVar(&u.postRendererArgs, "post-renderer-args", nil, "an argument for it; may be repeated")
	flags.StringVar((*string)(&spec.Drift), "drift", "warn",
		"for objects that were deleted or edited: warn, correct (show them as changes), fail or ignore")
	flags.StringArrayVar(&u.ignores, "drift-ignore", nil, "KIND[/NAME][=FIELD], an edit that is not drift; may be repeated")
	flags.BoolVar(&spec.UpgradeCRDs, "upgrade-crds", false, "first apply the CRDs in crds/ that are missing or differ")
	flags.BoolVar(&u.showSecrets, "show-secrets", false, "show the values of Secrets")

	flags.StringVarP(&u.namespace, "namespace", "n", "", "the release's namespace (default: $HELM_NAMESPACE, then the context's)")
	flags.StringVar(&u.kubeconfig, "kubeconfig", "", "the kubeconfig file (default: $KUBECONFIG, then ~/.kube/config)")
	flags.StringVar(&u.credentials.Context, "kube-context", "", "the kubeconfig context to use (also --context)")

	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(map[string]string{"context": "kube-context", "force": "force-replace"}[name], name))
	})
	_ = command.MarkFlagFilename("values", "yaml", "yml", "json")
	_ = command.RegisterFlagCompletionFunc("drift", cobra.FixedCompletions(driftChoices, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("server-side", cobra.FixedCompletions(serverSideChoices, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("kube-context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return credentials.Options{Kubeconfig: u.kubeconfig, LikeKubectl: true}.ContextNames(), cobra.ShellCompDirectiveNoFileComp
	})
}

// buildSpec validates the flags and returns the release's Spec, without the chart and values, which must be read from
// files.
func (u *upgradeFlags) buildSpec() (release.Spec, error) {
	spec := u.spec
	u.credentials.Kubeconfig = u.kubeconfig
	if u.devel && u.source.Version == "" {
		u.source.Version = charts.AnyVersionConstraint
	}
	for _, text := range u.ignores {
		which, field, _ := strings.Cut(text, "=")
		kind, name, _ := strings.Cut(which, "/")
		ignore, err := drift.NewIgnoreRules(kind, name, strings.Fields(field))
		if err != nil {
			return spec, fmt.Errorf("--drift-ignore: %w", err)
		}
		spec.DriftIgnore = append(spec.DriftIgnore, ignore)
	}
	spec.Reuse = release.ValuesReuseModeFor(u.reset, u.reuse, u.resetThenReuse)
	switch {
	case !slices.Contains(driftChoices, string(spec.Drift)):
		return spec, fmt.Errorf("--drift is %q; it must be warn, correct, fail or ignore", spec.Drift)
	case spec.ServerSide != "" && !slices.Contains(serverSideChoices, spec.ServerSide):
		return spec, fmt.Errorf("--server-side is %q; it must be true, false or auto", spec.ServerSide)
	}
	return spec, spec.Validate()
}
