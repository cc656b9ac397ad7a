package helm

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

var templatePlugin = task.Plugin{
	Kind: task.Module, Name: "helm_template", Group: "helm",
	Summary: "Render a Helm chart",
	Description: "Renders a chart without a cluster, as `helm template` does, and returns the manifests as `stdout`, Secrets included. " +
		"It always reports a change. Check mode renders too, but writes no file.",
	Examples: `- name: Render a chart
  hawser.k8s.helm_template:
    chart_ref: "{{ playbook_dir }}/charts/web"
    values: {replicas: 3}
  register: rendered
  changed_when: false
`,
	Returns: append([]task.ReturnValueDoc{rcReturn}, commandReturns...),
	New:     func() task.Runner { return &templateModule{} },
}

type templateModule struct {
	chart     chartOptions
	template  render.OfflineRenderer
	outputDir string
}

func (m *templateModule) Declare(s *option.Set) {
	m.chart.declare(s).Required()
	s.BoolVar(&m.chart.source.Insecure, "insecure_registry",
		"Whether to skip checking the certificate of the chart's server.").Default(false)
	s.StringVar(&m.template.Name, "release_name", "The release's name; by default `release-name`.").Aliases("name")
	s.StringVar(&m.template.Namespace, "release_namespace",
		"The release's namespace; by default `HELM_NAMESPACE`, the kubeconfig context's, or `default`.")
	s.BoolVar(&m.template.IncludeCRDs, "include_crds", "Whether to include the chart's `crds/`.").Default(false)
	s.BoolVar(&m.template.NoHooks, "disable_hook", "Whether to leave out hooks.").Default(false)
	s.StringsVar(&m.template.ShowOnly, "show_only", "The only templates to render, as paths or patterns such as `templates/*.yaml`.").
		Default([]any{})
	s.PathVar(&m.outputDir, "output_dir",
		"A folder to write the manifests to, in place of `stdout`. Files of the same names are overwritten.")
	declareBinaryPath(s)
}

func (m *templateModule) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t, m.chart.addresses()...)
	defer home.Close()
	m.template.Secrets = t.Secrets()
	return m.commandLine().resultWithCode(m.render(ctx, t, home))
}

func (m *templateModule) render(ctx context.Context, t *task.Task, home *home.Home) (stdout string, err error) {
	template := m.template
	template.Name = cmp.Or(template.Name, "release-name")
	if template.Namespace == "" {
		template.Namespace = home.Settings.Namespace()
	}
	if err := m.chart.updateRepositories(ctx, home); err != nil {
		return "", err
	}
	if template.Chart, template.Values, err = m.chart.load(ctx, home, t.Check); err != nil {
		return "", err
	}
	documents, err := template.Render(ctx)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if m.outputDir == "" {
		for _, document := range documents {
			out.WriteString(document.String())
		}
		return cmp.Or(out.String(), "\n"), nil
	}
	disk, writes := t.WhereToWriteFiles()
	if !writes {
		return "", nil
	}
	for _, document := range documents {
		path := filepath.Join(m.outputDir, document.Source)
		if _, err := disk.PathForWriting(path, shadow.File); err != nil {
			return "", err
		}
		out.WriteString("wrote " + path + "\n")
	}
	folder, err := disk.WithoutChangeTracking().PathForWriting(filepath.Clean(m.outputDir), shadow.Folder)
	if err != nil {
		return "", err
	}
	return out.String() + "\n", render.WriteRenderedFiles(folder, documents)
}

func (m *templateModule) commandLine() command {
	c := command{"helm", "template"}
	c.flag(m.template.Name, m.template.Name != "")
	c = append(c, m.chart.source.Ref)
	m.chart.addTo(&c)
	c.value("--namespace", m.template.Namespace)
	c.value("--output-dir", m.outputDir)
	c.flag("--include-crds", m.template.IncludeCRDs)
	c.flag("--no-hooks", m.template.NoHooks)
	for _, pattern := range m.template.ShowOnly {
		c = append(c, "-s", pattern)
	}
	return c
}
