// Package home holds Helm's settings and the folders that Hawser shares with the helm command. It
// locks those files, makes temporary folders, and remembers what a preview would have written.
package home

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/cli"

	"github.com/hawser-k8s/hawser/internal/input/shadow"
	"github.com/hawser-k8s/hawser/internal/input/text"
)

// Home is Helm's files and settings, as the HELM_* variables name them.
type Home struct {
	Settings *cli.EnvSettings
	Files    text.Overlay
	Warn     func(string)
	// Shadow has the files that a plan's preview has written. It is nil in any other run.
	Shadow *shadow.Shadow

	scratch  string
	preview  *preview // nil in a real run
	shadowed bool     // the repositories file and the cache are the shadow's
}

// Open reads the environment and touches no file. The caller must Close the Home.
func Open(files text.Overlay, warn func(string)) *Home {
	// Helm logs values and errors as they are, secrets included.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	return &Home{Settings: cli.New(), Files: files, Warn: warn}
}

// Close removes the temporary files.
func (h *Home) Close() {
	if h.scratch != "" {
		_ = os.RemoveAll(h.scratch)
	}
}

// TempDir returns a new private folder that lasts until Close.
func (h *Home) TempDir() (dir string, err error) {
	if h.scratch == "" {
		if h.scratch, err = os.MkdirTemp("", "hawser-helm-"); err != nil {
			return "", fmt.Errorf("cannot make a temporary folder; set TMPDIR to one that is writable: %w", err)
		}
	}
	return os.MkdirTemp(h.scratch, "")
}

// EnsureCache moves the repository cache to a temporary folder if Helm's must not or cannot be written.
func (h *Home) EnsureCache() (err error) {
	if h.WritesRepositories() {
		_ = os.MkdirAll(h.Settings.RepositoryCache, 0o755) // The probe tells.
		if probe, err := os.CreateTemp(h.Settings.RepositoryCache, ".probe"); err == nil {
			_ = probe.Close()
			return os.Remove(probe.Name())
		}
	}
	original := h.Settings.RepositoryCache
	if h.Settings.RepositoryCache, err = h.TempDir(); err != nil {
		return err
	}
	if err := copyIndexes(original, h.Settings.RepositoryCache); err != nil {
		return err
	}
	// For a dependency in a repository that was never added, Helm ignores its settings and asks this.
	return os.Setenv("HELM_CACHE_HOME", h.Settings.RepositoryCache)
}

// copyIndexes copies the readable indexes of a cache, on which Helm falls back when a repository is down.
func copyIndexes(from, to string) error {
	files, _ := os.ReadDir(from) // Without the folder there is nothing to copy.
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), "-index.yaml") {
			continue
		}
		if index, err := os.ReadFile(filepath.Join(from, file.Name())); err == nil {
			if err := os.WriteFile(filepath.Join(to, file.Name()), index, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reachable returns the path of one of Helm's files, for reading. Where its folder cannot be entered,
// as another user's home under become, that is the path of a file that simply does not exist.
func (h *Home) Reachable(path string) string {
	if _, err := os.Stat(path); err != nil && !os.IsNotExist(err) {
		if dir, err := h.TempDir(); err == nil {
			return filepath.Join(dir, filepath.Base(path))
		}
	}
	return path
}
