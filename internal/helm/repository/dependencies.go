package repository

import (
	"context"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// PrepareForDependencies readies the cache for Helm's dependency update, and returns the repositories
// file to give it. In a preview that file also has what earlier tasks would have added.
func PrepareForDependencies(ctx context.Context, h *home.Home) (path string, err error) {
	if err := h.EnsureCache(); err != nil {
		return "", err
	}
	file, err := load(h)
	if err != nil {
		return "", err
	}
	// Of the repositories with one URL, Helm 4 updates only the last, but may read the index of any.
	for i, entry := range file.Repositories {
		if slices.ContainsFunc(file.Repositories[i+1:], func(later *repo.Entry) bool { return SameURL(later.URL, entry.URL) }) {
			_ = downloadIndex(ctx, h, entry) // As in Helm, the cached index serves if this fails.
		}
	}
	if len(h.Remembered(previewPrefix)) == 0 {
		return h.Reachable(h.Settings.RepositoryConfig), nil
	}
	dir, err := h.TempDir()
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "repositories.yaml")
	return path, file.WriteFile(path, 0o600)
}
