package helm

import (
	"context"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
	"github.com/hawser-k8s/hawser/internal/helm/values"
	"github.com/hawser-k8s/hawser/internal/input/shellwords"
)

// chartOptions holds the options that select a chart and its values.
type chartOptions struct {
	source                          charts.Source
	files                           []string
	inline                          map[string]any
	set                             []setValue
	updateDependencies, updateCache bool
}

type setValue struct{ value, kind string }

// declare declares the options, and returns chart_ref so that a module can make it required.
func (o *chartOptions) declare(s *option.Set) *option.Option {
	ref := s.InputPathVar(&o.source.Ref, "chart_ref",
		"The chart: a folder, an archive, an `https://` or `oci://` URL, `REPOSITORY/NAME`, or a name in `chart_repo_url`.")
	s.StringVar(&o.source.RepoURL, "chart_repo_url", "The repository in which to find `chart_ref`.")
	s.StringVar(&o.source.Version, "chart_version",
		"The version, or a constraint such as `^2.1`, of a chart in a repository or registry. The default is the newest.")
	s.BoolVar(&o.source.PlainHTTP, "plain_http", "Whether to reach an OCI registry without TLS.").Default(false)
	s.BoolVar(&o.updateDependencies, "dependency_update",
		"Whether to first download the dependencies of a chart in a folder into its `charts/`. Check mode does that in a copy.").
		Aliases("dep_up").Default(false)
	s.BoolVar(&o.updateCache, "update_repo_cache",
		"Whether to first download every repository's index. Check mode reads the new index, and does not save it.").Default(false)
	s.StringsVar(&o.files, "values_files", "Values files or URLs. A later one wins.").Default([]any{})
	s.MapVar(&o.inline, "release_values", "Values, which win over `values_files`.").Aliases("values").Default(map[string]any{})
	option.ListVar(s, &o.set, "set_values",
		"Values as on helm's command line, which win over the others. "+
			"As in helm, `json` items are merged first, then `raw`, `string` and `file`.", func(s *option.Set, v *setValue) {
			s.StringVar(&v.value, "value",
				"`KEY=VALUE`. A `raw` one is quoted as one word for a shell, so there a dot in a key is `\"a\\.b\"=c`.").Required()
			s.StringVar(&v.kind, "value_type", "Which of `--set`, `--set-string`, `--set-json` and `--set-file` to act as.").
				Choices("raw", "string", "json", "file").Default("raw")
		})
	return ref
}

func (o *chartOptions) addresses() []string {
	return append([]string{o.source.Ref, o.source.RepoURL}, o.files...)
}

func (o *chartOptions) updateRepositories(ctx context.Context, home *home.Home) error {
	if !o.updateCache {
		return nil
	}
	return repository.UpdateAllIndexes(ctx, home)
}

func (o *chartOptions) load(ctx context.Context, home *home.Home, check bool) (charts.Chart, map[string]any, error) {
	sources := values.Sources{Files: o.files, Inline: o.inline}
	lists := map[string]*[]string{"raw": &sources.Set, "string": &sources.SetString, "json": &sources.SetJSON, "file": &sources.SetFile}
	for _, item := range o.set {
		if item.kind == "raw" {
			item.value = unquoted(item.value)
		}
		*lists[item.kind] = append(*lists[item.kind], item.value)
	}
	merged, err := values.Merge(ctx, home, sources)
	if err != nil {
		return charts.Chart{}, nil, err
	}
	chart, err := charts.Load(ctx, home, o.source, charts.DependencyPolicyFor(o.updateDependencies, check))
	return chart, merged, err
}

// addTo adds the options' flags to the reported helm command. Every --set value is masked, because any of them may end
// up in a Secret.
func (o *chartOptions) addTo(c *command) {
	c.value("--version", o.source.Version)
	c.value("--repo", o.source.RepoURL)
	c.flag("--dependency-update", o.updateDependencies)
	c.flag("--insecure-skip-tls-verify", o.source.Insecure)
	c.flag("--plain-http", o.source.PlainHTTP)
	for _, file := range o.files {
		c.value("--values", file)
	}
	c.flag("--values=-", len(o.inline) > 0)
	for _, item := range o.set {
		switch item.kind {
		case "raw":
			*c = append(*c, "--set", values.MaskSetArgument(item.value))
		case "file":
			*c = append(*c, "--set-file", item.value)
		default:
			*c = append(*c, "--set-"+item.kind, values.MaskSetArgument(item.value))
		}
	}
}

// unquoted removes one level of shell quoting from a raw set_values item. kubernetes.core splits such an item like a
// command line, so playbooks are quoted for that. An item that is more than one word, which fails there, is kept.
func unquoted(item string) string {
	if words, err := shellwords.Split(strings.TrimSpace(item)); err == nil && len(words) <= 1 {
		return strings.Join(words, "")
	}
	return item
}
