package values_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/home"
	"github.com/hawser-k8s/hawser/internal/helm/values"
)

func TestErrorsQuoteNoValue(t *testing.T) {
	h := home.Open(nil, func(string) {})
	for _, content := range []string{
		"k: *hush", "k: &hush [*hush]", "k: !!int hush", "k: !!float \"hush\\nhush\"",
		"null: hush", "{[hush]: x}", "k: v\n--- {k: hush}", "k: hush: x",
	} {
		t.Run(content, func(t *testing.T) {
			dir := t.TempDir()
			WriteFile(t, dir, "Chart.yaml", "apiVersion: v2\nname: demo\nversion: 1.0.0\n")
			_, asFile := values.Merge(t.Context(), h, values.Sources{Files: []string{WriteFile(t, dir, "values.yaml", content)}})
			_, inChart := charts.Load(t.Context(), h, charts.Source{Ref: dir}, charts.NoUpdate)
			for _, err := range []error{asFile, inChart} {
				Contains(t, err, "values.yaml")
				Lacks(t, strings.ReplaceAll(fmt.Sprint(err), dir, ""), "hush")
			}
		})
	}
}

func TestDocumentsThatHelm3IgnoresGetAWarning(t *testing.T) {
	for content, want := range map[string]int{
		"a: 1\n---\nb: 2": 1, "---\n# none\n---\nb: 2": 1, "# top\n---\na: 1": 0, "a: 1\n---\n# none": 0, "a: |\n  b\n  ---\n  c": 0,
	} {
		warnings := 0
		h := home.Open(nil, func(string) { warnings++ })
		_, err := values.Merge(t.Context(), h, values.Sources{Files: []string{WriteFile(t, t.TempDir(), "values.yaml", content)}})
		Must(t, err)
		Equal(t, "warnings for "+content, warnings, want)
	}
}
