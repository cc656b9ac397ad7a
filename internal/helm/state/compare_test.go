package state

import (
	"slices"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/render"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store"
)

// rendererFor renders one ConfigMap, with no cluster. files are more of the chart's, as pairs of name and content.
func rendererFor(t *testing.T, version, template, values string, files ...string) *render.Renderer {
	files = append(files, "Chart.yaml", "{apiVersion: v2, name: demo, version: "+version+"}",
		"templates/all.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  k: "+template)
	var buffered []*archive.BufferedFile
	for pair := range slices.Chunk(files, 2) {
		buffered = append(buffered, &archive.BufferedFile{Name: pair[0], Data: []byte(pair[1])})
	}
	loaded, err := loader.LoadFiles(buffered)
	Must(t, err)
	r := render.New(&store.Store{Connection: &store.Connection{Secrets: &secret.Set{}}}, render.Input{
		Release: revision.Release{Name: "app", Namespace: "ns"}, Chart: charts.Chart{Chart: loaded}, Values: YAML(t, values),
	})
	r.Discovered = common.DefaultCapabilities
	return r
}

func TestDifference(t *testing.T) {
	const random = "{{ randAlpha 9 }}"
	for name, c := range map[string]struct {
		was, version, is, values, want string
	}{
		"nothing":                 {"x", "1.0.0", "x", "a: 1", ""},
		"the version":             {"x", "1.0.1", "x", "a: 1", "the chart's version differs"},
		"the values":              {"x", "1.0.0", "x", "a: 2", "the values differ"},
		"a number's form":         {"x", "1.0.0", "x", "a: 1.0", ""},
		"a template":              {"x", "1.0.0", "z", "a: 1", "the rendered manifests or hooks differ"},
		"only a comment":          {"x", "1.0.0", "x # note", "a: 1", ""},
		"a random value":          {random, "1.0.0", random, "a: 1", ""},
		"the revision":            {"r{{ .Release.Revision }}", "1.0.0", "r{{ .Release.Revision }}", "a: 1", ""},
		"an edit of a random one": {random, "1.0.0", "{{ randAlpha 10 }}", "a: 1", "the rendered manifests or hooks differ"},
	} {
		stored, err := rendererFor(t, "1.0.0", c.was, "a: 1").Render(t.Context(), render.RandomnessVariant{Revision: 1})
		Must(t, err)
		got, err := ClassifyDeployed(t.Context(), stored, rendererFor(t, c.version, c.is, c.values), ClassifyOptions{})
		Must(t, err)
		Equal(t, name, []any{got.Reason, got.Status == InSync}, []any{c.want, c.want == ""})
	}
}
