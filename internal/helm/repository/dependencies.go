package repository

import (
	"context"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// PrepareCacheForDependencyUpdate prepares the index cache for helm dependency update, and returns the path of the
// repositories file to use. In a preview, that file includes the repositories that earlier tasks would have added.
func PrepareCacheForDependencyUpdate(ctx context.Context, h *home.Home) (path string, err error) {
	if err := h.UseTempCacheIfNeeded(); err != nil {
		return "", err
	}
	file, err := load(h)
	if err != nil {
		return "", err
	}
	// If several repositories have the same URL, Helm 4 updates only the last one's index but may read any of them. So
	// the others are updated here.
	for i, entry := range file.Repositories {
		if slices.ContainsFunc(file.Repositories[i+1:], func(later *repo.Entry) bool { return SameURL(later.URL, entry.URL) }) {
			_ = downloadIndex(ctx, h, entry) // As in Helm, the cached index is used if this fails.
		}
	}
	if len(h.PreviewValueNames(previewPrefix)) == 0 {
		return h.ReadablePath(h.Settings.RepositoryConfig), nil
	}
	dir, err := h.TempDir()
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, "repositories.yaml")
	return path, file.WriteFile(path, 0o600)
}
