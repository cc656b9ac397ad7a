package render

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/model/secret"
)

// OfflineRenderer renders a chart without a cluster, like helm template.
type OfflineRenderer struct {
	Name, Namespace string
	Chart           charts.Chart
	Values          map[string]any
	IncludeCRDs     bool
	NoHooks         bool
	Secrets         *secret.Set // collects the values that must be masked if an error quotes them
	ShowOnly        []string    // patterns for the chart files to output, like --show-only
}

// RenderedDocument is one rendered document, with the chart file that it came from.
type RenderedDocument struct{ Source, Text string }

// String returns the document as helm template prints it.
func (r RenderedDocument) String() string { return sourceMark + r.Source + "\n" + r.Text + "\n" }

const sourceMark = "---\n# Source: "

// Render returns the rendered documents in Helm's order.
func (t OfflineRenderer) Render(ctx context.Context) ([]RenderedDocument, error) {
	c, err := t.Chart.Copy()
	if err != nil {
		return nil, err
	}
	t.Secrets.AddFromHelmValues(t.Values)
	if err := chartutil.ValidateReleaseName(t.Name); err != nil {
		return nil, fmt.Errorf("release name %q: %w", t.Name, err)
	}
	release := common.ReleaseOptions{Name: t.Name, Namespace: t.Namespace, Revision: 1, IsInstall: true}
	files, _, err := rendering{chart: c, values: t.Values, release: release, capabilities: offlineCapabilities(c)}.files(ctx)
	if err != nil {
		return nil, RedactError(c, t.Values, t.Secrets, err)
	}
	documents, hooks, err := sortFiles(files)
	if err != nil {
		return nil, RedactError(c, t.Values, t.Secrets, err)
	}
	var all []RenderedDocument
	if t.IncludeCRDs {
		for _, crd := range c.CRDObjects() {
			all = append(all, RenderedDocument{crd.Filename, string(crd.File.Data)})
		}
	}
	all = append(all, documents...)
	if !t.NoHooks {
		for _, hook := range hooks {
			all = append(all, RenderedDocument{hook.Path, hook.Manifest})
		}
	}
	return t.selected(all)
}

func (t OfflineRenderer) selected(all []RenderedDocument) ([]RenderedDocument, error) {
	if len(t.ShowOnly) == 0 {
		return all, nil
	}
	var shown []RenderedDocument
	for _, pattern := range t.ShowOnly {
		before := len(shown)
		for _, r := range all {
			_, inChart, _ := strings.Cut(r.Source, "/")
			if matches, _ := path.Match(pattern, inChart); matches {
				shown = append(shown, r)
			}
		}
		if len(shown) == before {
			return nil, fmt.Errorf("could not find template %s in chart", pattern)
		}
	}
	return shown, nil
}

// WriteRenderedFiles saves documents under a folder, each in a file named after its chart file, like helm template
// --output-dir.
func WriteRenderedFiles(dir string, documents []RenderedDocument) error {
	files := map[string]string{}
	for _, r := range documents {
		if !filepath.IsLocal(r.Source) {
			return fmt.Errorf("the chart names a file, %s, outside the output folder", r.Source)
		}
		files[filepath.Join(dir, r.Source)] += r.String()
	}
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			return err
		}
	}
	return nil
}
