package release

import (
	"fmt"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	status "helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/secret"
	"github.com/hawser-k8s/hawser/internal/store"
)

func rendererFor(t *testing.T, version, template, values string) *renderer {
	loaded, err := loader.LoadFiles([]*archive.BufferedFile{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: demo, version: " + version + "}")},
		{Name: "templates/all.yaml", Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  k: " + template)},
	})
	Must(t, err)
	target := &Target{Name: "app", Namespace: "ns", store: &store.Store{Connection: &store.Connection{Secrets: &secret.Set{}}}}
	return &renderer{target: target, spec: Spec{Chart: charts.Chart{Chart: loaded}}, values: YAML(t, values), capabilities: common.DefaultCapabilities.Copy(), lookups: &lookups{}}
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
		stored, err := rendererFor(t, "1.0.0", c.was, "a: 1").render(t.Context(), renderCase{revision: 1})
		Must(t, err)
		stored.Info.Status = status.StatusDeployed
		reason, err := rendererFor(t, c.version, c.is, c.values).difference(t.Context(), stored)
		Must(t, err)
		Equal(t, name, reason, c.want)
	}
}

func TestAnAPIThatIsDownCountsAsPresent(t *testing.T) {
	catalog := &cluster.Catalog{Resources: []object.Resource{{APIVersion: "v1", Kind: "Pod"}}, Unavailable: []string{"metrics.test/v1"}}
	versions := apiVersions(catalog, func() [][]byte { return [][]byte{[]byte(`Has (print "metrics.test/v1/" "Sample")`), []byte("Other")} })
	for asked, want := range map[string]bool{"v1/Pod": true, "metrics.test/v1": true, "metrics.test/v1/Sample": true, "metrics.test/v1/Other": false, "other.test/v1": false} {
		Equal(t, asked, versions.Has(asked), want)
	}
}

func TestMovedSince(t *testing.T) {
	at := func(version int, state status.Status) *Revision {
		return &Revision{Version: version, Info: &helm.Info{Status: state}, Chart: &chart.Chart{}}
	}
	Must(t, movedSince(nil, nil))
	Must(t, movedSince(at(1, "deployed"), at(1, "deployed")))
	for _, now := range []*Revision{nil, at(2, "deployed"), at(1, "uninstalling")} {
		Contains(t, fmt.Sprint(movedSince(at(1, "deployed"), now)), "got in first")
	}
}
