package repository

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/helm/home"
)

// Parsing a 10 MB repository index takes over a second. So this file cuts the entry of the wanted chart out of the
// index's text, and Helm parses only that. If the chart is not found that way, or the index is not in the plain layout
// that Helm writes, Helm parses the whole index.

// indexExcerpt returns a small index with only the chart version that Helm would choose, or nil if it cannot be cut out
// safely.
func indexExcerpt(index []byte, name, version string) []byte {
	if bytes.HasPrefix(bytes.TrimSpace(index), []byte("{")) {
		var whole struct{ Entries map[string]json.RawMessage }
		if json.Unmarshal(index, &whole) != nil || whole.Entries[name] == nil {
			return nil
		}
		return fmt.Appendf(nil, `{"apiVersion": "v1", "entries": {%q: %s}}`, name, whole.Entries[name])
	}
	heading := "\n  " + name + ":\n"
	_, rest, found := bytes.Cut(index, []byte(heading))
	if !found || bytes.Contains(rest, []byte(heading)) {
		return nil
	}
	texts := map[*repo.ChartVersion][]byte{}
	versions := repo.NewIndexFile()
	for _, item := range listItems(rest) {
		stub := &repo.ChartVersion{Metadata: &chart.Metadata{Version: item.version}}
		if item.version == "" {
			return nil
		}
		texts[stub] = item.text
		versions.Entries[name] = append(versions.Entries[name], stub)
	}
	versions.SortEntries()
	chosen, err := versions.Get(name, version)
	if err != nil {
		return nil
	}
	return append([]byte("apiVersion: v1\nentries:"+heading), texts[chosen]...)
}

type indexItem struct {
	text    []byte
	version string
}

var (
	// plainVersion matches a version that is certainly a plain YAML string. An unquoted 1.10, for example, would be a
	// number.
	plainVersion = regexp.MustCompile(`^("[\w.+-]+"|'[\w.+-]+'|(v|\d+\.\d+[.+-])[\w.+-]+)\n?$`)
	// nextKey matches the line that ends a chart's entries: another chart's name, or a top-level field of the index.
	nextKey = regexp.MustCompile(`^(  )?["']?\w[^:]*:\s`)
)

// listItems splits the YAML list at the start of text into its items. It returns nil if any line is not understood.
func listItems(text []byte) (items []indexItem) {
	indent := len(text) - len(bytes.TrimLeft(text, " "))
	mark := strings.Repeat(" ", indent) + "- "
	field := strings.Repeat(" ", indent+2)
	start, end := 0, 0
	for line := range bytes.Lines(text) {
		opens := bytes.HasPrefix(line, []byte(mark))
		if opens {
			items = append(items, indexItem{})
			start = end
		}
		content := bytes.TrimSpace(line)
		isBlank := len(content) == 0 || content[0] == '#'
		inside := opens || bytes.HasPrefix(line, []byte(field))
		if !isBlank && !inside && nextKey.Match(line) {
			break
		}
		if len(items) == 0 || !isBlank && (!inside || !items[len(items)-1].read(line[len(field):])) {
			return nil
		}
		end += len(line)
		items[len(items)-1].text = text[start:end]
	}
	hasBreak := func(lineBreak string) bool { return bytes.Contains(text[:end], []byte(lineBreak)) }
	if slices.ContainsFunc([]string{"\r", "\u0085", "\u2028", "\u2029"}, hasBreak) {
		return nil
	}
	// The last item is parsed as a check, because the line that seemed to end the list may be inside a quoted string.
	if _, err := yaml.YAMLToJSON(text[start:end]); err != nil {
		return nil
	}
	return items
}

// read processes one unindented line of an index entry, and reports whether it was understood.
func (item *indexItem) read(line []byte) bool {
	version, isVersion := bytes.CutPrefix(line, []byte("version: "))
	if !isVersion {
		return len(line) > 0 && (line[0] == ' ' || line[0] == '-' || 'a' <= line[0] && line[0] <= 'z')
	}
	isFirst := item.version == ""
	item.version = string(bytes.Trim(version, "\"'\n"))
	return isFirst && plainVersion.Match(version)
}

// lookUp finds a chart version in an index's text. It also returns the text that it was found in: the excerpt or the
// whole index.
func lookUp(h *home.Home, index []byte, name, version string) (found *repo.ChartVersion, holder []byte, err error) {
	dir, err := h.TempDir()
	if err != nil {
		return nil, nil, err
	}
	path := filepath.Join(dir, "index.yaml")
	var parsed *repo.IndexFile
	for _, holder = range [][]byte{indexExcerpt(index, name, version), index} {
		if err = os.WriteFile(path, holder, 0o600); err != nil {
			return nil, nil, err
		}
		if parsed, err = repo.LoadIndexFile(path); err != nil {
			continue
		}
		if found, _ = parsed.Get(name, version); found != nil {
			break
		}
	}
	return found, holder, err
}
