package home

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

// FileLocations holds the locations of Helm's repositories file, repository cache and registry logins.
type FileLocations struct{ RepositoryConfig, RepositoryCache, RegistryConfig string }

// CopyIntoShadow copies those files into a preview's shadow, and returns their paths there. Only the indexes are copied
// from the cache, since Helm downloads the charts again anyway.
func (p FileLocations) CopyIntoShadow(s *shadow.Shadow) (moved FileLocations, err error) {
	s = s.WithoutChangeTracking()
	write := func(path string, writeMode shadow.WriteMode) string {
		to, unsafe := s.PathForWriting(path, writeMode)
		err = cmp.Or(err, unsafe)
		return to
	}
	moved = FileLocations{write(p.RepositoryConfig, shadow.File), write(p.RepositoryCache, shadow.Folder),
		write(p.RegistryConfig, shadow.File)}
	write(strings.TrimSuffix(p.RepositoryConfig, filepath.Ext(p.RepositoryConfig))+".lock", shadow.File)
	cached, _ := s.ReadDir(p.RepositoryCache) // A missing folder has nothing to copy.
	for _, file := range cached {
		if strings.HasSuffix(file.Name(), "-index.yaml") || strings.HasSuffix(file.Name(), "-charts.txt") {
			write(filepath.Join(p.RepositoryCache, file.Name()), shadow.File)
		}
	}
	return moved, err
}

// UseShadow makes a preview's Home use the repositories that earlier tasks and commands added in the shadow. If write
// is set, the Home then also adds and updates repositories there.
func (h *Home) UseShadow(write bool) error {
	s := h.Settings
	if h.Shadow == nil || h.shadowed || !write && !h.isInShadow(s.RepositoryConfig) {
		return nil
	}
	moved, err := FileLocations{s.RepositoryConfig, s.RepositoryCache, s.RegistryConfig}.CopyIntoShadow(h.Shadow)
	if err != nil {
		return err
	}
	s.RepositoryConfig, s.RepositoryCache, s.RegistryConfig = moved.RepositoryConfig, moved.RepositoryCache, moved.RegistryConfig
	h.shadowed = true
	// For a dependency in a repository that was never added, Helm ignores its settings and reads HELM_CACHE_HOME.
	scratch, err := h.TempDir()
	s.ContentCache = scratch
	return cmp.Or(err, os.Setenv("HELM_CACHE_HOME", scratch))
}

func (h *Home) isInShadow(path string) bool {
	layers, _ := h.Shadow.OverlaidFolders(filepath.Dir(path)) // A path that cannot be followed is reported when the file is read.
	return len(layers) > 1 || h.Shadow.ReplaceWithRealPaths(layers[0]) != layers[0]
}

// MayWriteRepositoryFiles reports whether the repositories file and the cache may be written, which is so in a real run and
// in the shadow.
func (h *Home) MayWriteRepositoryFiles() bool { return h.preview == nil || h.shadowed }
