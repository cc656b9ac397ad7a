package repository

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// Helm's getters ignore their TLS options when they are given a transport, as Hawser does. So this file chooses the TLS
// settings that Helm 3 would have used. The parameter "given" always holds the task's own settings.

// DefaultDownloadClient returns a download client for URLs that are not tied to one repository. If the task gives no
// TLS settings, a URL on an added repository's host uses that repository's settings.
func DefaultDownloadClient(h *home.Home, given download.TLS) download.Client {
	entries := addedRepositories(h)
	return download.Client{Files: h.Files, TLSFor: func(address *url.URL) download.TLS { return tlsForHost(given, entries, address) }}
}

// DownloadClientFor returns a download client for the index and charts of one repository. With a nil owner it is the
// same as Client.
func DownloadClientFor(h *home.Home, given download.TLS, owner *repo.Entry) download.Client {
	if owner == nil {
		return DefaultDownloadClient(h, given)
	}
	return download.Client{Files: h.Files, TLSFor: func(address *url.URL) download.TLS { return tlsForRepository(given, owner, address) }}
}

// DownloadClientForDependencies returns a download client for helm dependency update. As in Helm, a chart that is
// listed in a dependency's repository uses all TLS settings of that repository, whatever its host.
func DownloadClientForDependencies(h *home.Home, given download.TLS, dependencies []*chart.Dependency) download.Client {
	entries := addedRepositories(h)
	owners := slices.DeleteFunc(slices.Clone(entries), func(entry *repo.Entry) bool {
		return !slices.ContainsFunc(dependencies, func(d *chart.Dependency) bool { return refersTo(d.Repository, entry) })
	})
	return download.Client{Files: h.Files, TLSFor: func(address *url.URL) download.TLS {
		for _, owner := range owners {
			index, _ := os.ReadFile(cachedIndex(h, owner)) // Helm has just updated the index, and reports it if it is missing.
			if indexHasURL(index, address.String()) {
				settings := tlsForRepository(given, owner, address)
				settings.Insecure = settings.Insecure || owner.InsecureSkipTLSVerify
				return settings
			}
		}
		if entry := repositoryOf(entries, address); entry != nil {
			return withEntry(given, entry)
		}
		return tlsForHost(given, entries, address)
	}}
}

// TLSFiles returns the certificate, key and CA files to pass to a downloader plugin. owner may be nil.
func TLSFiles(given download.TLS, owner *repo.Entry) download.TLS {
	return withEntry(given, cmp.Or(owner, &repo.Entry{}))
}

// addedRepositories returns the repositories in the repositories file. Errors are left for the code that needs the file
// to report.
func addedRepositories(h *home.Home) []*repo.Entry {
	file, err := load(h)
	if err != nil {
		return nil
	}
	return file.Repositories
}

// refersTo reports whether the repository field of a Chart.yaml dependency refers to this repository, by alias or by
// URL.
func refersTo(field string, entry *repo.Entry) bool {
	return field == "@"+entry.Name || field == "alias:"+entry.Name || SameURL(field, entry.URL)
}

// withEntry overrides the task's TLS settings with a repository's, because in Helm the repository's files win.
func withEntry(given download.TLS, entry *repo.Entry) download.TLS {
	given.CAFile = cmp.Or(entry.CAFile, given.CAFile)
	if entry.CertFile != "" || entry.KeyFile != "" {
		given.CertFile, given.KeyFile = entry.CertFile, entry.KeyFile
	}
	given.Insecure = given.Insecure || entry.InsecureSkipTLSVerify
	return given
}

// tlsForRepository returns the TLS settings for a chart of a known repository. The repository's certificate files apply
// on any host. Its insecure flag applies only on its own host, as in Helm 3. On another host the system's CAs are also
// trusted, unlike in Helm, because that host may be public.
func tlsForRepository(given download.TLS, owner *repo.Entry, address *url.URL) download.TLS {
	settings := withEntry(given, owner)
	if !isOnHost(owner, address) {
		settings.Insecure = given.Insecure
		settings.AlsoSystemCAs = owner.CAFile != ""
	}
	return settings
}

func tlsForHost(given download.TLS, entries []*repo.Entry, address *url.URL) download.TLS {
	if given != (download.TLS{}) {
		return given
	}
	if entry := repositoryOf(entries, address); entry != nil {
		return withEntry(given, entry)
	}
	for _, entry := range slices.Backward(entries) {
		if isOnHost(entry, address) {
			return withEntry(given, entry)
		}
	}
	return given
}

func isOnHost(entry *repo.Entry, address *url.URL) bool {
	base, err := url.Parse(entry.URL)
	return err == nil && base.Host == address.Host
}

// repositoryOf returns the repository whose URL is the longest prefix of address, or nil.
func repositoryOf(entries []*repo.Entry, address *url.URL) (found *repo.Entry) {
	longest := 0
	for _, entry := range entries {
		base, err := url.Parse(entry.URL)
		if err != nil || base.Host != address.Host {
			continue
		}
		if folder := strings.TrimSuffix(base.Path, "/") + "/"; len(folder) > longest && strings.HasPrefix(address.Path, folder) {
			found, longest = entry, len(folder)
		}
	}
	return found
}
