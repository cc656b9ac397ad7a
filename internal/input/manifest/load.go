package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/input/text"
)

const downloadTimeout = 2 * time.Minute

// LoadOptions has the options for reading manifests from files and folders.
type LoadOptions struct {
	Files     text.DecryptedFiles
	Recursive bool // also read the folders inside a folder
}

// AddPath loads the manifests in a file, at a URL, or in a folder's .yaml, .yml and .json files in name order.
func (s *Set) AddPath(ctx context.Context, path string, loader LoadOptions) error {
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		return s.addURL(ctx, path)
	}
	path = strings.TrimPrefix(path, "file://")
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return s.addFolder(ctx, path, loader)
	}
	content, err := loader.Files.ReadFile(path)
	if err != nil {
		return err
	}
	return s.AddText(path, string(content))
}

// AddReader loads the manifests in a stream, such as standard input.
func (s *Set) AddReader(name string, r io.Reader) error {
	content, err := text.ReadAsUTF8(name, r)
	if err != nil {
		return err
	}
	return s.AddText(name, string(content))
}

func (s *Set) addFolder(ctx context.Context, folder string, loader LoadOptions) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case strings.HasPrefix(name, "."):
		case name == "kustomization.yaml" || name == "kustomization.yml":
			return fmt.Errorf("%s is a kustomization, whose files are not meant to be applied as they are; "+
				"build it with the kustomize lookup or -k", folder)
		case entry.IsDir() && loader.Recursive,
			!entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			if err := s.AddPath(ctx, filepath.Join(folder, name), loader); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Set) addURL(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return fmt.Errorf("the URL is not valid: %w", withoutURL(err))
	}
	// The URL's user and query may contain credentials, so the name used in messages omits them.
	name := (&url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: request.URL.Path}).String()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("cannot download %s: %w", name, withoutURL(err))
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("cannot download %s: the server answered %s", name, response.Status)
	case response.ContentLength > text.MaxSize:
		return fmt.Errorf("%s: %w", name, text.ErrTooLarge)
	}
	return s.AddReader(name, response.Body)
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
