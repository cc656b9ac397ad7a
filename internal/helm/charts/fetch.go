package charts

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/getter"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/registry"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
)

// Source says where a chart is.
type Source struct {
	Ref     string // a folder, an archive, a URL, REPOSITORY/NAME, or a name in RepoURL
	RepoURL string
	Version string // a version or a constraint; the newest by default
	download.Access

	owner *repo.Entry // the added repository that RepoURL stands for in a preview
}

// AnyVersion is the constraint that prereleases meet too.
const AnyVersion = ">0.0.0-0"

// locate returns the folder or archive of a chart, after downloading it if need be.
func locate(ctx context.Context, h *home.Home, source Source) (string, error) {
	source.Ref = strings.TrimSpace(source.Ref)
	_, err := os.Stat(source.Ref)
	isPath := filepath.IsAbs(source.Ref) || strings.HasPrefix(source.Ref, ".")
	switch {
	case err == nil && (isPath || source.RepoURL == ""): // A folder must not stand in for a repository's chart of its name.
		return filepath.Abs(source.Ref)
	case isPath && os.IsNotExist(err):
		return "", fmt.Errorf("path %q not found", source.Ref)
	case isPath:
		return "", err
	}
	path, _, err := fetch(ctx, h, source, downloader.VerifyNever, "")
	return path, err
}

// fetch saves a chart in a folder of its own, where no other process can meet it half written.
// signature says who signed it, if it was verified.
func fetch(
	ctx context.Context, h *home.Home, source Source, verify downloader.VerificationStrategy, keyring string,
) (path, signature string, err error) {
	dir, err := h.TempDir()
	if err != nil {
		return "", "", err
	}
	if source, err = asPreviewed(h, source); err != nil {
		return "", "", err
	}
	if source.RepoURL != "" {
		if source, err = findInIndex(ctx, h, source); err != nil {
			return "", "", err
		}
	}
	fetcher, err := newDownloader(ctx, h, source)
	if err != nil {
		return "", "", err
	}
	fetcher.Verify, fetcher.Keyring = verify, keyring
	path, verified, err := fetcher.DownloadTo(source.Ref, strings.TrimSpace(source.Version), dir)
	if err != nil {
		advice := strings.NewReplacer("try 'helm repo update'", "try update_repo_cache: true, or 'helm repo update'")
		return "", "", fmt.Errorf("cannot fetch the chart %s: %s", source.Ref, advice.Replace(err.Error()))
	}
	if verify == downloader.VerifyAlways {
		for name := range verified.SignedBy.Identities {
			signature += fmt.Sprintf("Signed by: %s\n", name)
		}
		signature += fmt.Sprintf("Using Key With Fingerprint: %X\nChart Hash Verified: %s\n",
			verified.SignedBy.PrimaryKey.Fingerprint, verified.FileHash)
	}
	return path, signature, nil
}

func newDownloader(ctx context.Context, h *home.Home, source Source) (*downloader.ChartDownloader, error) {
	resolved, err := repository.Resolve(h, source.Ref, source.Version)
	if err != nil {
		return nil, err
	}
	owner := cmp.Or(source.owner, resolved.Owner)
	files := repository.TLSFiles(source.TLS, owner)
	fetcher := &downloader.ChartDownloader{
		Out:     io.Discard,
		Getters: repository.ClientFor(h, source.TLS, owner).Getters(ctx, h.Settings),
		Options: []getter.Option{
			getter.WithBasicAuth(source.Username, source.Password),
			getter.WithPassCredentialsAll(source.PassCredentials),
			getter.WithTLSClientConfig(files.CertFile, files.KeyFile, files.CAFile), // Only a downloader plugin reads these.
		},
		RepositoryConfig: h.Reachable(h.Settings.RepositoryConfig),
		RepositoryCache:  resolved.Cache,
		ContentCache:     h.Settings.ContentCache,
	}
	if !helmregistry.IsOCI(cmp.Or(resolved.URL, source.Ref)) {
		return fetcher, nil
	}
	if resolved.URL != "" && !source.PassCredentials { // The password is the repository's, and the registry is another host.
		source.Username, source.Password = "", ""
	}
	fetcher.RegistryClient, err = registry.NewClient(ctx, h, source.Access, owner)
	fetcher.Options = append(fetcher.Options, getter.WithRegistryClient(fetcher.RegistryClient))
	return fetcher, err
}

// findInIndex turns a name in a repository into a URL. Helm's own search needs a writable home.
func findInIndex(ctx context.Context, h *home.Home, source Source) (Source, error) {
	if helmregistry.IsOCI(source.RepoURL) {
		source.Ref = strings.TrimSuffix(source.RepoURL, "/") + "/" + source.Ref
		return source, nil
	}
	files := repository.TLSFiles(source.TLS, source.owner)
	entry := &repo.Entry{
		Name:               "index",
		URL:                source.RepoURL,
		Username:           source.Username,
		Password:           source.Password,
		PassCredentialsAll: source.PassCredentials,
		CAFile:             files.CAFile,
		CertFile:           files.CertFile,
		KeyFile:            files.KeyFile,
	}
	client := repository.ClientFor(h, source.TLS, source.owner)
	var err error
	if source.Ref, source.Version, err = repository.Find(ctx, h, entry, client, source.Ref, source.Version); err != nil {
		return source, err
	}
	if !source.PassCredentials && origin(source.Ref) != origin(source.RepoURL) {
		source.Username = ""
		source.Password = ""
	}
	return source, nil
}

func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	return parsed.Scheme + "://" + strings.TrimSuffix(parsed.Host, defaultPort)
}
