package home

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
)

// Paths are where Helm keeps what it knows of repositories and registries.
type Paths struct{ RepositoryConfig, RepositoryCache, RegistryConfig string }

// InShadow returns the paths at which Helm can read and write those files in a preview. Of the cache, only the
// indexes are taken over, since the rest is charts that Helm downloads again anyway.
func (p Paths) InShadow(s *shadow.Shadow) (moved Paths, err error) {
	s = s.Untracked()
	write := func(path string, use shadow.Use) string {
		to, unsafe := s.Write(path, use)
		err = cmp.Or(err, unsafe)
		return to
	}
	moved = Paths{write(p.RepositoryConfig, shadow.File), write(p.RepositoryCache, shadow.Folder), write(p.RegistryConfig, shadow.File)}
	write(strings.TrimSuffix(p.RepositoryConfig, filepath.Ext(p.RepositoryConfig))+".lock", shadow.File)
	cached, _ := s.ReadDir(p.RepositoryCache) // Without the folder there is nothing to take over.
	for _, file := range cached {
		if strings.HasSuffix(file.Name(), "-index.yaml") || strings.HasSuffix(file.Name(), "-charts.txt") {
			write(filepath.Join(p.RepositoryCache, file.Name()), shadow.File)
		}
	}
	return moved, err
}

// UseShadow gives a preview's Home the repositories that earlier tasks and commands have added. With write,
// the Home then adds and updates repositories as in a real run, but in the shadow.
func (h *Home) UseShadow(write bool) error {
	s := h.Settings
	if h.Shadow == nil || h.shadowed || !write && !h.isInShadow(s.RepositoryConfig) {
		return nil
	}
	moved, err := Paths{s.RepositoryConfig, s.RepositoryCache, s.RegistryConfig}.InShadow(h.Shadow)
	if err != nil {
		return err
	}
	s.RepositoryConfig, s.RepositoryCache, s.RegistryConfig = moved.RepositoryConfig, moved.RepositoryCache, moved.RegistryConfig
	h.shadowed = true
	// For a dependency in a repository that was never added, Helm ignores its settings and asks this.
	scratch, err := h.TempDir()
	s.ContentCache = scratch
	return cmp.Or(err, os.Setenv("HELM_CACHE_HOME", scratch))
}

func (h *Home) isInShadow(path string) bool {
	layers, _ := h.Shadow.Layers(filepath.Dir(path)) // Reading the file reports a path that cannot be followed.
	return len(layers) > 1 || h.Shadow.RealPaths(layers[0]) != layers[0]
}

// WritesRepositories reports whether the repositories file and the cache may be written: in a real run, or in the shadow.
func (h *Home) WritesRepositories() bool { return h.preview == nil || h.shadowed }
