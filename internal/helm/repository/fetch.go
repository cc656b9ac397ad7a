package repository

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// UpdateAllIndexes downloads every repository's index. As in Helm 3, an unreachable repository only causes a warning,
// because the task may not need it.
func UpdateAllIndexes(ctx context.Context, h *home.Home) error {
	if h.UseShadow(true) != nil || !h.MayWriteRepositoryFiles() {
		h.MarkIndexesStale()
		return nil
	}
	file, err := load(h)
	if err != nil || len(file.Repositories) == 0 {
		return err
	}
	if err := h.UseTempCacheIfNeeded(); err != nil {
		return err
	}
	failures := make([]error, len(file.Repositories))
	var updates sync.WaitGroup
	for i, entry := range file.Repositories {
		updates.Go(func() { failures[i] = downloadIndex(ctx, h, entry) })
	}
	updates.Wait()
	for i, failure := range failures {
		if entry := file.Repositories[i]; failure != nil {
			h.Warn(fmt.Sprintf("the index of the repository %s is not updated: %v", entry.Name, failure))
		}
	}
	return context.Cause(ctx)
}

// FindChartURL downloads a repository's index, and returns the URL and exact version of a chart in it.
func FindChartURL(
	ctx context.Context, h *home.Home, entry *repo.Entry, client download.Client, name, version string,
) (address, exactVersion string, err error) {
	_, index, err := fetchIndex(ctx, h, entry, client)
	if err != nil {
		return "", "", err
	}
	found, _, err := lookUp(h, index, name, strings.TrimSpace(version))
	if err != nil {
		return "", "", notARepository(entry, cmp.Or(errors.Unwrap(err), err))
	}
	if found == nil || len(found.URLs) == 0 {
		wanted := fmt.Sprintf("chart %q", name)
		if version != "" {
			wanted += fmt.Sprintf(" version %q", version)
		}
		return "", "", fmt.Errorf("%s not found in %s repository", wanted, entry.URL)
	}
	address, err = repo.ResolveReferenceURL(entry.URL, found.URLs[0])
	return address, found.Version, err
}

// fetchIndex downloads a repository's index.yaml without parsing it.
func fetchIndex(ctx context.Context, h *home.Home, entry *repo.Entry, client download.Client) (*repo.ChartRepository, []byte, error) {
	repository, err := repo.NewChartRepository(entry, client.HelmGetters(ctx, h.Settings))
	var address string
	if err == nil {
		address, err = repo.ResolveReferenceURL(entry.URL, "index.yaml")
	}
	var index *bytes.Buffer
	if err == nil {
		index, err = repository.Client.Get(address, getter.WithURL(entry.URL), getter.WithBasicAuth(entry.Username, entry.Password),
			getter.WithPassCredentialsAll(entry.PassCredentialsAll), getter.WithInsecureSkipVerifyTLS(entry.InsecureSkipTLSVerify),
			getter.WithTLSClientConfig(entry.CertFile, entry.KeyFile, entry.CAFile))
	}
	if err != nil {
		return nil, nil, notARepository(entry, err)
	}
	return repository, index.Bytes(), nil
}

func notARepository(entry *repo.Entry, cause error) error {
	return fmt.Errorf("looks like %q is not a valid chart repository or cannot be reached: %w", entry.URL, cause)
}

// staticGetter is a Helm getter that returns content which has already been downloaded.
type staticGetter []byte

func (f staticGetter) Get(string, ...getter.Option) (*bytes.Buffer, error) {
	return bytes.NewBuffer(f), nil
}

// downloadIndex downloads a repository's index and, unless it equals the cached index, lets Helm validate and cache it.
func downloadIndex(ctx context.Context, h *home.Home, entry *repo.Entry) error {
	repository, index, err := fetchIndex(ctx, h, entry, DownloadClientFor(h, download.TLS{}, entry))
	if err != nil {
		return err
	}
	if cached, err := os.ReadFile(cachedIndex(h, entry)); err == nil && bytes.Equal(cached, index) {
		return nil
	}
	repository.Client = staticGetter(index)
	repository.CachePath = h.Settings.RepositoryCache
	path, err := repository.DownloadIndexFile()
	if path != "" && err != nil {
		return home.WrapWriteError(err)
	} else if err != nil {
		return notARepository(entry, err)
	}
	return nil
}
