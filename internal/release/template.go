package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/action"

	"github.com/hawser-k8s/hawser/internal/charts"
)

// Template is a render that needs no cluster, as helm template does it.
type Template struct {
	Name, Namespace string
	Chart           charts.Chart
	Values          map[string]any
	IncludeCRDs     bool
	NoHooks         bool
	ShowOnly        []string // patterns of paths inside the chart
}

// Rendered is one document, and the chart file that gave it.
type Rendered struct{ Source, Text string }

// String returns the document as helm template prints it.
func (r Rendered) String() string { return sourceMark + r.Source + "\n" + r.Text + "\n" }

const sourceMark = "---\n# Source: "

// Render returns the documents in Helm's order.
func (t Template) Render(ctx context.Context) ([]Rendered, error) {
	c, err := t.Chart.Copy()
	if err != nil {
		return nil, err
	}
	install := action.NewInstall(action.NewConfiguration())
	install.DryRunStrategy, install.ReleaseName, install.Namespace, install.IncludeCRDs = action.DryRunClient, t.Name, t.Namespace, t.IncludeCRDs
	result, err := install.RunWithContext(ctx, c, t.Values)
	revision, _ := result.(*Revision)
	if err != nil {
		var given secrets
		given.learnValues("", t.Values)
		return nil, errors.New(given.scrub(explainRender(c, err).Error()))
	}
	var all []Rendered
	for _, part := range strings.Split("\n"+revision.Manifest, "\n"+sourceMark)[1:] {
		source, text, _ := strings.Cut(part, "\n")
		all = append(all, Rendered{source, strings.TrimRight(text, " \r\n")})
	}
	for _, hook := range revision.Hooks {
		if !t.NoHooks {
			all = append(all, Rendered{hook.Path, strings.TrimRight(hook.Manifest, " \r\n")})
		}
	}
	return t.selected(all)
}

func (t Template) selected(all []Rendered) ([]Rendered, error) {
	if len(t.ShowOnly) == 0 {
		return all, nil
	}
	var shown []Rendered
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

// WriteRendered saves documents under a folder, each in the file that its source names.
func WriteRendered(dir string, documents []Rendered) error {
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
