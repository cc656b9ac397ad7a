// Package repository manages Helm's repositories file and the cached repository indexes, and finds charts in them.
package repository

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
)

// load reads the repositories file. A missing or inaccessible file counts as empty.
func load(h *home.Home) (*repo.File, error) {
	path := h.Settings.RepositoryConfig
	file := repo.NewFile()
	content, err := h.Files.ReadFile(path)
	if _, unreachable := os.Stat(path); unreachable != nil {
		return withRemembered(h, file), nil
	} else if err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(content, file); err != nil {
		return nil, manifest.ExplainParseError(path, string(content), err)
	}
	file.Repositories = slices.DeleteFunc(file.Repositories, func(entry *repo.Entry) bool { return entry == nil })
	return withRemembered(h, file), nil
}

// Get returns the repository with this name, or nil.
func Get(h *home.Home, name string) (*repo.Entry, error) {
	file, err := load(h)
	if err != nil {
		return nil, err
	}
	return file.Get(name), nil
}

// ErrExistsWithOtherURL means that a repository with this name already has another URL.
var ErrExistsWithOtherURL = errors.New("the name belongs to another URL")

// Add downloads a repository's index and adds it to the repositories file. It returns false if another process added
// the same repository first.
func Add(ctx context.Context, h *home.Home, entry *repo.Entry, replace bool) (added bool, err error) {
	err = edit(ctx, h, func(file *repo.File) (bool, error) {
		if existing := file.Get(entry.Name); existing != nil && !replace {
			if !SameURL(existing.URL, entry.URL) {
				return false, ErrExistsWithOtherURL
			}
			return false, nil
		}
		if err := downloadIndex(ctx, h, entry); err != nil {
			return false, err
		}
		file.Update(entry)
		added = true
		return true, nil
	})
	return added && err == nil, err
}

// SameURL reports whether two repository URLs are equal, ignoring trailing slashes.
func SameURL(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

// Remove removes a repository from the repositories file, and deletes its cached index.
func Remove(ctx context.Context, h *home.Home, name string) (removed bool, err error) {
	err = edit(ctx, h, func(file *repo.File) (bool, error) {
		if removed = file.Remove(name); removed {
			for _, cached := range []string{helmpath.CacheIndexFile(name), helmpath.CacheChartsFile(name)} {
				// A cached index that is left behind is never read.
				_ = os.Remove(filepath.Join(h.Settings.RepositoryCache, cached))
			}
		}
		return removed, nil
	})
	return removed && err == nil, err
}

// edit changes the repositories file while it holds the same lock as helm repo add.
func edit(ctx context.Context, h *home.Home, change func(*repo.File) (changed bool, err error)) error {
	path := h.Settings.RepositoryConfig
	unlock, err := home.Lock(ctx, strings.TrimSuffix(path, filepath.Ext(path))+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	file, err := load(h)
	if err != nil {
		return err
	}
	if changed, err := change(file); !changed {
		return err
	}
	content, err := yaml.Marshal(file)
	if err != nil {
		return err
	}
	if err := home.SaveFile(path, content, 0o600); err != nil {
		return home.WrapWriteError(err)
	}
	return nil
}

// StoredCredentials returns the credentials in the repositories' URLs, so that they can be masked in messages.
func StoredCredentials(h *home.Home) (found []string) {
	if file, err := load(h); err == nil {
		for _, entry := range file.Repositories {
			found = append(found, download.CredentialsInURLs(entry.URL)...)
		}
	}
	return found
}
