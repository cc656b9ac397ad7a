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

// Resolution is what the cached indexes say about a chart's reference.
type Resolution struct {
	Cache string      // a repository cache with no more than Helm needs to resolve the reference
	Owner *repo.Entry // the repository that the reference names or whose index lists it; nil if none
	URL   string      // where the index says that a REPOSITORY/NAME is
}

// Resolve looks up a URL or a REPOSITORY/NAME. If it cannot, Helm gets the real cache and reports the fault.
func Resolve(h *home.Home, ref, version string) (Resolution, error) {
	unresolved := Resolution{Cache: h.Settings.RepositoryCache}
	file, err := load(h)
	if err != nil || helmregistry.IsOCI(ref) {
		return unresolved, nil
	}
	var resolved Resolution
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
		if resolved.Owner == nil && (!isURL || lists(index, ref)) {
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

// lists reports whether the text of an index has an absolute URL.
func lists(index []byte, address string) bool {
	return slices.Contains(namesakes(index, address), address)
}

// indexOfName returns an index with only the version of a chart that Helm would choose, and its URL.
func indexOfName(h *home.Home, index []byte, name, version string) (reduced []byte, address string, err error) {
	found, holder, err := lookUp(h, index, name, version)
	if found == nil || len(found.URLs) == 0 {
		return holder, "", err
	}
	// Helm 3 ignores the digest. Helm 4 uses it only as the key of its cache, but fails unless it is SHA-256.
	if !sha256Digest.MatchString(found.Digest) {
		found.Digest = ""
	}
	reduced, err = json.Marshal(repo.IndexFile{APIVersion: repo.APIVersionV1, Entries: map[string]repo.ChartVersions{name: {found}}})
	return reduced, found.URLs[0], err
}

var sha256Digest = regexp.MustCompile(`^(sha256:)?[0-9a-fA-F]{64}$`)

// indexOfURL has only the addresses with a URL's file name, by which Helm finds whose credentials it needs.
func indexOfURL(index []byte, address string) []byte {
	listed, _ := json.Marshal(namesakes(index, address))
	return fmt.Appendf(nil, `{"apiVersion": "v1", "entries": {"chart": [{"name": "chart", "version": "1.0.0", "urls": %s}]}}`, listed)
}

// namesakes returns the words in the text of an index that hold a URL's file name.
func namesakes(index []byte, address string) []string {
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
