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
	"github.com/hawser-k8s/hawser/internal/helm/helmtext"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/registry"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
)

// Source says where to get a chart, and with which credentials.
type Source struct {
	Ref     string // a folder, an archive, a URL, REPOSITORY/NAME, or a chart's name in RepoURL
	RepoURL string
	Version string // a version or a constraint; empty means the newest
	download.TLSAndCredentials

	owner *repo.Entry // in a preview, the added repository that RepoURL was taken from
}

// AnyVersionConstraint is the version constraint that also matches prereleases, like helm's --devel.
const AnyVersionConstraint = ">0.0.0-0"

// locate returns the local folder or archive of a chart, downloading it first if necessary.
func locate(ctx context.Context, h *home.Home, source Source) (string, error) {
	source.Ref = strings.TrimSpace(source.Ref)
	_, err := os.Stat(source.Ref)
	isPath := filepath.IsAbs(source.Ref) || strings.HasPrefix(source.Ref, ".")
	switch {
	// With RepoURL, a local folder that happens to have the chart's name is ignored.
	case err == nil && (isPath || source.RepoURL == ""):
		return filepath.Abs(source.Ref)
	case isPath && os.IsNotExist(err):
		return "", fmt.Errorf("path %q not found", source.Ref)
	case isPath:
		return "", err
	}
	path, _, err := fetch(ctx, h, source, downloader.VerifyNever, "")
	return path, err
}

// fetch downloads a chart into a private temporary folder, so that no other process sees it half written. signature
// describes the signer, if the chart was verified.
func fetch(
	ctx context.Context, h *home.Home, source Source, verify downloader.VerificationStrategy, keyring string,
) (path, signature string, err error) {
	dir, err := h.TempDir()
	if err != nil {
		return "", "", err
	}
	if source, err = withPreviewedRepository(h, source); err != nil {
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
		return "", "", fetchError(source.Ref, err)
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
	resolved, err := repository.ResolveChartReference(h, source.Ref, source.Version)
	if err != nil {
		return nil, err
	}
	owner := cmp.Or(source.owner, resolved.Owner)
	files := repository.TLSFiles(source.TLS, owner)
	fetcher := &downloader.ChartDownloader{
		Out:     io.Discard,
		Getters: repository.DownloadClientFor(h, source.TLS, owner).HelmGetters(ctx, h.Settings),
		Options: []getter.Option{
			getter.WithBasicAuth(source.Username, source.Password),
			getter.WithPassCredentialsAll(source.PassCredentials),
			getter.WithTLSClientConfig(files.CertFile, files.KeyFile, files.CAFile), // Only a downloader plugin uses these.
		},
		RepositoryConfig: h.ReadablePath(h.Settings.RepositoryConfig),
		RepositoryCache:  resolved.Cache,
		ContentCache:     h.Settings.ContentCache,
	}
	if !helmregistry.IsOCI(cmp.Or(resolved.URL, source.Ref)) {
		return fetcher, nil
	}
	// The password belongs to the repository, and the registry is another host.
	if resolved.URL != "" && !source.PassCredentials {
		source.Username, source.Password = "", ""
	}
	fetcher.RegistryClient, err = registry.NewClient(ctx, h, source.TLSAndCredentials, owner)
	fetcher.Options = append(fetcher.Options, getter.WithRegistryClient(fetcher.RegistryClient))
	return fetcher, err
}

// findInIndex replaces a chart's name by its URL from the repository's index. Helm's own lookup is not used, because it
// needs a writable home folder.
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
	client := repository.DownloadClientFor(h, source.TLS, source.owner)
	var err error
	if source.Ref, source.Version, err = repository.FindChartURL(ctx, h, entry, client, source.Ref, source.Version); err != nil {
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

// fetchError keeps only the text of its cause, so that a repository's 404 is not taken for a missing file or object.
func fetchError(ref string, cause error) error {
	return helmtext.WithHelm3Message(fmt.Errorf("cannot fetch the chart %s: %s", ref, helmtext.WithRepoUpdateAdvice(cause)), cause.Error())
}
