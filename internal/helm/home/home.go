// Package home manages Helm's settings and the folders that Hawser shares with the helm command. It locks those files,
// makes temporary folders, and remembers what a preview would have written to them.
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
	"github.com/hawser-k8s/hawser/internal/model/advice"
)

// Home gives access to Helm's configuration and cache, at the locations that the HELM_* variables set.
type Home struct {
	Settings *cli.EnvSettings
	Files    text.DecryptedFiles
	Warn     func(string)
	Advice   advice.OptionSyntax // how hints in errors name an option
	// Shadow holds the files that a plan's preview has written. It is nil in any other run.
	Shadow *shadow.Shadow

	scratch  string
	preview  *preview // nil in a real run
	shadowed bool     // the paths of the repositories file and the cache point into the shadow
}

// Open returns a Home configured from the environment, without touching any file. The caller must Close it.
func Open(files text.DecryptedFiles, warn func(string)) *Home {
	// Helm's log is discarded, because Helm logs values and errors without masking secrets.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	return &Home{Settings: cli.New(), Files: files, Warn: warn}
}

// Close removes the temporary files.
func (h *Home) Close() {
	if h.scratch != "" {
		_ = os.RemoveAll(h.scratch)
	}
}

// TempDir returns a new private temporary folder, which Close removes.
func (h *Home) TempDir() (dir string, err error) {
	if h.scratch == "" {
		if h.scratch, err = os.MkdirTemp("", "hawser-helm-"); err != nil {
			return "", fmt.Errorf("cannot make a temporary folder; set TMPDIR to one that is writable: %w", err)
		}
	}
	return os.MkdirTemp(h.scratch, "")
}

// UseTempCacheIfNeeded switches to a temporary repository cache if Helm's real cache must not or cannot be written.
func (h *Home) UseTempCacheIfNeeded() (err error) {
	if h.MayWriteRepositoryFiles() {
		_ = os.MkdirAll(h.Settings.RepositoryCache, 0o755) // If this fails, so does the probe below.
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
	// For a dependency in a repository that was never added, Helm ignores its settings and reads this variable.
	return os.Setenv("HELM_CACHE_HOME", h.Settings.RepositoryCache)
}

// copyIndexes copies the readable index files from a cache, because Helm uses them when a repository is down.
func copyIndexes(from, to string) error {
	files, _ := os.ReadDir(from) // A missing folder has nothing to copy.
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

// ReadablePath returns the path from which to read one of Helm's files. If its folder is inaccessible, like another user's
// home under become, it returns a path that does not exist, so that Helm treats the file as missing.
func (h *Home) ReadablePath(path string) string {
	if _, err := os.Stat(path); err != nil && !os.IsNotExist(err) {
		if dir, err := h.TempDir(); err == nil {
			return filepath.Join(dir, filepath.Base(path))
		}
	}
	return path
}
