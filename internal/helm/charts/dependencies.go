package charts

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/downloader"
	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/registry"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
)

// loadUpdated downloads a chart's dependencies and loads the chart. It locks the chart's folder, because the forks of a
// play often share one chart.
func loadUpdated(ctx context.Context, h *home.Home, dir string, access download.TLSAndCredentials, inACopy bool) (*chart.Chart, error) {
	unlock, err := home.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	original, err := loader.LoadDir(dir)
	if err != nil || len(original.Metadata.Dependencies) == 0 {
		return original, err
	}
	if inACopy {
		if dir, err = copyChart(h, original, dir); err != nil {
			return nil, err
		}
	}
	if err := updateDependencies(ctx, h, dir, original.Metadata.Dependencies, access); err != nil {
		return nil, fmt.Errorf("cannot update its dependencies: %w", err)
	}
	for _, file := range original.Raw {
		if inACopy && isDependencyFile(file.Name) {
			if err := os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o644); err != nil {
				return nil, err
			}
		}
	}
	return loader.LoadDir(dir)
}

func isDependencyFile(file string) bool { return file == "Chart.yaml" || file == "requirements.yaml" }

// copyChart copies a chart to a temporary folder. Relative file:// dependencies are made absolute, so that they still
// point at the same folders.
func copyChart(h *home.Home, original *chart.Chart, from string) (string, error) {
	dir, err := h.TempDir()
	if err != nil {
		return "", err
	}
	for _, file := range original.Raw {
		content := file.Data
		if isDependencyFile(file.Name) {
			if content, err = withAbsolutePaths(content, from); err != nil {
				return "", err
			}
		}
		path := filepath.Join(dir, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func withAbsolutePaths(content []byte, base string) ([]byte, error) {
	var metadata chart.Metadata
	if err := yaml.Unmarshal(content, &metadata); err != nil {
		return nil, err
	}
	for _, dependency := range metadata.Dependencies {
		if path, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal && !filepath.IsAbs(path) {
			dependency.Repository = "file://" + filepath.Join(base, path)
		}
	}
	if metadata.Name == "" { // This is a requirements.yaml, which has only dependencies.
		return yaml.Marshal(map[string]any{"dependencies": metadata.Dependencies})
	}
	return yaml.Marshal(metadata)
}

func updateDependencies(ctx context.Context, h *home.Home, dir string, wanted []*chart.Dependency,
	access download.TLSAndCredentials) error {
	repositories, err := repository.PrepareCacheForDependencyUpdate(ctx, h)
	if err != nil {
		return err
	}
	// The chart's credentials must not be sent to the hosts of its dependencies.
	access.Username = ""
	access.Password = ""
	client, err := registry.NewClient(ctx, h, access, nil)
	if err != nil {
		return err
	}
	manager := downloader.Manager{
		Out: io.Discard, ChartPath: dir, RegistryClient: client,
		Getters:          repository.DownloadClientForDependencies(h, access.TLS, wanted).HelmGetters(ctx, h.Settings),
		RepositoryConfig: repositories,
		RepositoryCache:  h.Settings.RepositoryCache,
		ContentCache:     h.Settings.ContentCache,
	}
	return manager.Update()
}
