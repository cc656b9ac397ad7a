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

// Helm's getters ignore their TLS options once they are given a transport. So the functions here
// choose the settings that Helm 3 would have used. In each, "given" is the task's own settings.

// Client returns a client for URLs that belong to no particular repository. Unless settings are
// given, those of an added repository serve that repository's host.
func Client(h *home.Home, given download.TLS) download.Client {
	entries := added(h)
	return download.Client{Files: h.Files, TLSFor: func(address *url.URL) download.TLS { return byHost(given, entries, address) }}
}

// ClientFor returns a client for the index and the charts of one repository. With a nil owner it is Client.
func ClientFor(h *home.Home, given download.TLS, owner *repo.Entry) download.Client {
	if owner == nil {
		return Client(h, given)
	}
	return download.Client{Files: h.Files, TLSFor: func(address *url.URL) download.TLS { return byOwner(given, owner, address) }}
}

// ClientForDependencies returns a client for Helm's dependency update. There all the settings of a
// dependency's repository serve the charts that its index lists, on any host.
func ClientForDependencies(h *home.Home, given download.TLS, dependencies []*chart.Dependency) download.Client {
	entries := added(h)
	owners := slices.DeleteFunc(slices.Clone(entries), func(entry *repo.Entry) bool {
		return !slices.ContainsFunc(dependencies, func(d *chart.Dependency) bool { return refersTo(d.Repository, entry) })
	})
	return download.Client{Files: h.Files, TLSFor: func(address *url.URL) download.TLS {
		for _, owner := range owners {
			index, _ := os.ReadFile(cachedIndex(h, owner)) // Helm has just updated it, and reports one that is missing.
			if lists(index, address.String()) {
				settings := byOwner(given, owner, address)
				settings.Insecure = settings.Insecure || owner.InsecureSkipTLSVerify
				return settings
			}
		}
		if entry := containing(entries, address); entry != nil {
			return withEntry(given, entry)
		}
		return byHost(given, entries, address)
	}}
}

// TLSFiles returns the files that a downloader plugin gets as its arguments. The owner may be nil.
func TLSFiles(given download.TLS, owner *repo.Entry) download.TLS {
	return withEntry(given, cmp.Or(owner, &repo.Entry{}))
}

// added returns the added repositories. What needs the file reports a fault in it.
func added(h *home.Home) []*repo.Entry {
	file, err := load(h)
	if err != nil {
		return nil
	}
	return file.Repositories
}

// refersTo reports whether the repository field of a dependency names an entry.
func refersTo(field string, entry *repo.Entry) bool {
	return field == "@"+entry.Name || field == "alias:"+entry.Name || SameURL(field, entry.URL)
}

// withEntry lays a repository's settings over the given ones, since in Helm the repository's files win.
func withEntry(given download.TLS, entry *repo.Entry) download.TLS {
	given.CAFile = cmp.Or(entry.CAFile, given.CAFile)
	if entry.CertFile != "" || entry.KeyFile != "" {
		given.CertFile, given.KeyFile = entry.CertFile, entry.KeyFile
	}
	given.Insecure = given.Insecure || entry.InsecureSkipTLSVerify
	return given
}

// byOwner lets a repository's files serve any host. Helm 3 verifies a chart's host even if the
// repository is marked as insecure, so that mark counts only on the repository's own host. Unlike Helm,
// it still trusts the system's authorities on another host, which may be a public one.
func byOwner(given download.TLS, owner *repo.Entry, address *url.URL) download.TLS {
	settings := withEntry(given, owner)
	if !isOnHost(owner, address) {
		settings.Insecure = given.Insecure
		settings.SystemToo = owner.CAFile != ""
	}
	return settings
}

func byHost(given download.TLS, entries []*repo.Entry, address *url.URL) download.TLS {
	if given != (download.TLS{}) {
		return given
	}
	if entry := containing(entries, address); entry != nil {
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

// containing returns the repository with the longest URL that an address is under, or nil.
func containing(entries []*repo.Entry, address *url.URL) (found *repo.Entry) {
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
