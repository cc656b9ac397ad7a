package repository

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/repo/v1"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// ResolvedChart is the result of looking up a chart reference in the cached repository indexes.
type ResolvedChart struct {
	Cache string      // a cache folder with only the index entries that Helm needs for this chart
	Owner *repo.Entry // the repository that the reference names or whose index lists it, or nil
	URL   string      // the chart's URL from the index, for a REPOSITORY/NAME reference
}

// ResolveChartReference looks up a chart URL or REPOSITORY/NAME in the cached indexes. If that fails, it returns the
// real cache folder, so that Helm reports the problem.
func ResolveChartReference(h *home.Home, ref, version string) (ResolvedChart, error) {
	unresolved := ResolvedChart{Cache: h.Settings.RepositoryCache}
	file, err := load(h)
	if err != nil || helmregistry.IsOCI(ref) {
		return unresolved, nil
	}
	var resolved ResolvedChart
	if resolved.Cache, err = h.TempDir(); err != nil {
		return unresolved, err
	}
	owner, name, _ := strings.Cut(ref, "/")
	isURL := strings.Contains(ref, "://")
	for _, entry := range file.Repositories {
		if !isURL && entry.Name != owner {
			continue
		}
		index, err := os.ReadFile(cachedIndex(h, entry))
		if err != nil {
			return unresolved, nil
		}
		if resolved.Owner == nil && (!isURL || indexHasURL(index, ref)) {
			resolved.Owner = entry
		}
		if isURL {
			index = indexOfURL(index, ref)
		} else if index, resolved.URL, err = indexOfName(h, index, name, strings.TrimSpace(version)); err != nil {
			return unresolved, nil
		}
		if err := os.WriteFile(filepath.Join(resolved.Cache, helmpath.CacheIndexFile(entry.Name)), index, 0o600); err != nil {
			return unresolved, err
		}
	}
	return resolved, nil
}

func cachedIndex(h *home.Home, entry *repo.Entry) string {
	return filepath.Join(h.Settings.RepositoryCache, helmpath.CacheIndexFile(entry.Name))
}

// indexHasURL reports whether an index's text contains this absolute URL.
func indexHasURL(index []byte, address string) bool {
	return slices.Contains(urlsWithSameFileName(index, address), address)
}

// indexOfName returns a small index with only the chart version that Helm would choose, and that version's URL.
func indexOfName(h *home.Home, index []byte, name, version string) (reduced []byte, address string, err error) {
	found, holder, err := lookUp(h, index, name, version)
	if found == nil || len(found.URLs) == 0 {
		return holder, "", err
	}
	// Helm 3 ignores the digest. Helm 4 uses it only as a cache key, but fails unless it is a SHA-256, so other digests
	// are dropped.
	if !sha256Digest.MatchString(found.Digest) {
		found.Digest = ""
	}
	reduced, err = json.Marshal(repo.IndexFile{APIVersion: repo.APIVersionV1, Entries: map[string]repo.ChartVersions{name: {found}}})
	return reduced, found.URLs[0], err
}

var sha256Digest = regexp.MustCompile(`^(sha256:)?[0-9a-fA-F]{64}$`)

// indexOfURL returns a small index with only the URLs that have the same file name as address. Helm searches indexes
// for a chart's URL to find out which repository's credentials to use.
func indexOfURL(index []byte, address string) []byte {
	listed, _ := json.Marshal(urlsWithSameFileName(index, address))
	return fmt.Appendf(nil, `{"apiVersion": "v1", "entries": {"chart": [{"name": "chart", "version": "1.0.0", "urls": %s}]}}`, listed)
}

// urlsWithSameFileName returns the URLs in an index's text that contain the file name of address.
func urlsWithSameFileName(index []byte, address string) []string {
	const delimiters = " \t\r\n\"',[]"
	name, _, _ := strings.Cut(path.Base(address), "?")
	addresses := []string{}
	index = append(index, '\n')
	for from := 0; name != ""; {
		at := bytes.Index(index[from:], []byte(name))
		if at < 0 {
			break
		}
		start := bytes.LastIndexAny(index[:from+at], delimiters) + 1
		length := bytes.IndexAny(index[from+at:], delimiters)
		from += at + max(length, 1)
		addresses = append(addresses, string(index[start:from]))
	}
	return addresses
}
