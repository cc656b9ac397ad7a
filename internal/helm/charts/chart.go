// Package charts finds, downloads and loads charts, with their dependencies and default values.
package charts

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/values"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/advice"
)

// Chart is a loaded chart that must not be modified. Helm modifies a chart while rendering it, so give Helm a Copy.
type Chart struct{ *chart.Chart }

// Copy returns an independent copy of the chart, loaded again from the same bytes.
func (c Chart) Copy() (*chart.Chart, error) {
	files := make([]*archive.BufferedFile, len(c.Raw))
	for i, file := range c.Raw {
		files[i] = &archive.BufferedFile{Name: file.Name, ModTime: file.ModTime, Data: file.Data}
	}
	return loader.LoadFiles(files)
}

// DependencyPolicy selects whether the dependencies of a chart in a local folder are downloaded first.
type DependencyPolicy int

// The values of Dependencies.
const (
	NoUpdate     DependencyPolicy = iota
	Update                        // download into the chart's charts/ folder, like helm dependency update
	UpdateInCopy                  // download into a temporary copy, because a preview must not change the folder
)

// Load downloads a chart if necessary, reads it, and checks that it can be installed.
func Load(ctx context.Context, h *home.Home, source Source, dependencies DependencyPolicy) (Chart, error) {
	path, err := locate(ctx, h, source)
	if err != nil {
		return Chart{}, err
	}
	var loaded *chart.Chart
	if info, statErr := os.Stat(path); statErr == nil && info.IsDir() && dependencies != NoUpdate {
		// The shadow is used if possible, because later tasks may need the downloaded dependencies.
		if dependencies == UpdateInCopy && h.Shadow != nil {
			inShadow, unsafe := h.Shadow.WithoutChangeTracking().PathForWritingChart(h.Shadow.ReplaceWithRealPaths(path))
			if unsafe == nil &&
				h.UseShadow(true) == nil {
				path, dependencies = inShadow, Update
			}
		}
		loaded, err = loadUpdated(ctx, h, path, source.TLSAndCredentials, dependencies == UpdateInCopy)
	} else {
		loaded, err = loader.Load(path)
	}
	if err != nil {
		err = manifest.WithoutQuotedContent(err)
		return Chart{}, helmtext.WithHelm3Message(fmt.Errorf("cannot load the chart %s: %w", source.Ref, err), err.Error())
	}
	if err := checkInstallable(loaded, source.Ref, h.Advice); err != nil {
		return Chart{}, err
	}
	if loaded.Metadata.Deprecated {
		h.Warn(fmt.Sprintf("the chart %s is deprecated", loaded.Name()))
	}
	return Chart{loaded}, nil
}

func checkInstallable(c *chart.Chart, ref string, syntax advice.OptionSyntax) error {
	if kind := c.Metadata.Type; kind != "" && kind != "application" {
		problem := kind + " charts are not installable"
		return helmtext.WithHelm3Message(fmt.Errorf("chart %s: %s", ref, problem), problem)
	}
	var missing []string
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(subchart *chart.Chart) bool { return subchart.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	problem := fmt.Sprintf("found in Chart.yaml, but missing in charts/ directory: %s; %s",
		strings.Join(missing, ", "), syntax.HowToEnable("dependency_update"))
	return helmtext.WithHelm3Message(fmt.Errorf("chart %s: %s", ref, problem), "An error occurred while checking for chart dependencies. "+
		"You may need to run `helm dependency build` to fetch missing dependencies: "+problem)
}

// WalkWithSubcharts calls visit for a chart and, recursively, for each of its subcharts.
func WalkWithSubcharts(c *chart.Chart, visit func(*chart.Chart)) {
	visit(c)
	for _, subchart := range c.Dependencies() {
		WalkWithSubcharts(subchart, visit)
	}
}

// WithNumbersAsFloats returns a copy of values in which every number is a float, as it is in a stored release.
func WithNumbersAsFloats(given map[string]any) map[string]any {
	return values.WithNumbersAsFloats(given)
}

// DependencyPolicyFor returns the Dependencies value for the dependency_update option, in a real run or a preview.
func DependencyPolicyFor(update, dryRun bool) DependencyPolicy {
	switch {
	case !update:
		return NoUpdate
	case dryRun:
		return UpdateInCopy
	}
	return Update
}
