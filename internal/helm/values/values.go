// Package values reads the user's values files and --set arguments, and merges them as Helm does.
package values

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"

	"github.com/hawser-k8s/hawser/internal/helm/download"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/repository"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/input/text"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Sources holds every source of values, in the order in which Helm merges them.
type Sources struct {
	Files                                        []string // paths, URLs, or "-" for standard input
	Inline                                       map[string]any
	SetJSON, Set, SetString, SetFile, SetLiteral []string
}

// Merge reads and merges the values. Unlike Helm's errors, its errors never quote a value.
func Merge(ctx context.Context, h *home.Home, sources Sources) (map[string]any, error) {
	merged := map[string]any{}
	for _, name := range sources.Files {
		next, err := readValues(ctx, h, name)
		if err != nil {
			return nil, readError(err)
		}
		merged = loader.MergeMaps(merged, next)
	}
	merged = loader.MergeMaps(merged, WithNumbersAsFloats(sources.Inline))
	var unreadable error
	readFile := func(name []rune) (any, error) {
		var content []byte
		content, unreadable = read(ctx, h, string(name))
		return string(content), unreadable
	}
	parseFile := func(item string, into map[string]any) error { return strvals.ParseIntoFile(item, into, readFile) }
	for _, kind := range []struct {
		flag  string
		items []string
		parse func(string, map[string]any) error
	}{
		{"--set-json", sources.SetJSON, parseJSON},
		{"--set", sources.Set, strvals.ParseInto},
		{"--set-string", sources.SetString, strvals.ParseIntoString},
		{"--set-file", sources.SetFile, parseFile},
		{"--set-literal", sources.SetLiteral, strvals.ParseLiteralInto},
	} {
		for _, item := range kind.items {
			if err := kind.parse(item, merged); unreadable != nil {
				return nil, fmt.Errorf("%s: %w", kind.flag, unreadable)
			} else if err != nil {
				return nil, syntaxError(kind.flag, item)
			}
		}
	}
	return merged, nil
}

// MaskSetArgument replaces the value in a KEY=VALUE argument with asterisks.
func MaskSetArgument(item string) string {
	if key, _, found := strings.Cut(item, "="); found && !strings.ContainsAny(key, "{:") {
		return key + "=********"
	}
	return "********"
}

// WithNumbersAsFloats returns a copy of values in which every number is a float, as it is when read from a values file
// or a stored release.
func WithNumbersAsFloats(values map[string]any) map[string]any {
	var copied map[string]any
	encoded, _ := json.Marshal(values) // Every source of values gives only JSON types, so this cannot fail.
	_ = json.Unmarshal(encoded, &copied)
	if copied == nil {
		return map[string]any{}
	}
	return copied
}

func parseJSON(item string, into map[string]any) error {
	if !strings.HasPrefix(strings.TrimSpace(item), "{") {
		return strvals.ParseJSON(item, into)
	}
	var whole map[string]any
	err := json.Unmarshal([]byte(item), &whole)
	maps.Copy(into, loader.MergeMaps(into, whole))
	return err
}

func readValues(ctx context.Context, h *home.Home, name string) (map[string]any, error) {
	content, err := read(ctx, h, name)
	if err == nil {
		content, err = text.ReadAsUTF8(name, bytes.NewReader(content))
	}
	if err != nil {
		return nil, err
	}
	clean, warnings, err := manifest.CheckValuesFile(name, string(content))
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		h.Warn(warning)
	}
	if values, isJSON := mergeJSON(content); isJSON {
		return values, nil
	}
	values, err := loader.LoadValues(strings.NewReader(clean))
	if err != nil {
		return nil, manifest.ExplainParseError(name, clean, err)
	}
	if laterDocumentsMatter(clean, values) {
		h.Warn(name + " has several documents, which are merged; Helm 3 reads only the first, so join them or remove the others")
	}
	return values, nil
}

// laterDocumentsMatter reports whether a values file has further YAML documents that change the result. Helm 3 ignores
// those.
func laterDocumentsMatter(content string, values map[string]any) bool {
	var first map[string]any
	return strings.Contains(content, "\n---") && yaml.Unmarshal([]byte(content), &first) == nil &&
		!object.Equal(WithNumbersAsFloats(first), WithNumbersAsFloats(values))
}

// mergeJSON parses and merges a file of JSON objects. JSON is handled separately because Helm's YAML parser rejects
// some JSON escapes.
func mergeJSON(content []byte) (merged map[string]any, isJSON bool) {
	for decoder := json.NewDecoder(bytes.NewReader(content)); ; {
		var next map[string]any
		if err := decoder.Decode(&next); err != nil {
			return merged, errors.Is(err, io.EOF)
		}
		merged = loader.MergeMaps(merged, next)
	}
}

// read returns the content of a file, a URL, or standard input for "-".
func read(ctx context.Context, h *home.Home, name string) ([]byte, error) {
	path, err := h.Shadow.PathForStat(text.ExpandPath(name), true)
	if err != nil {
		return nil, err
	}
	if content, decrypted := h.Files[name]; decrypted {
		return content, nil
	}
	var source io.Reader = os.Stdin
	if address, err := url.Parse(name); err == nil && strings.Contains(name, "://") {
		fetcher, err := repository.DefaultDownloadClient(h, download.TLS{}).HelmGetters(ctx, h.Settings).ByScheme(address.Scheme)
		if err == nil {
			source, err = fetcher.Get(name, getter.WithURL(name))
		}
		if err != nil {
			return nil, &downloadError{name, err}
		}
	} else if name != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, text.MaxSize+1))
	if len(content) > text.MaxSize {
		return nil, fmt.Errorf("%s: %w", name, text.ErrTooLarge)
	}
	return content, err
}
