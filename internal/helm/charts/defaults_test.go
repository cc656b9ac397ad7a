package charts_test

import (
	"testing"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
)

func TestWithDefaults(t *testing.T) {
	for name, c := range map[string]struct{ user, top, sub, want string }{
		"a chart's null stays":            {"{}", "{a: null, m: {b: null}}", "", "{a: null, m: {b: null}}"},
		"a user's null removes a default": {"{a: null, m: {b: null}}", "{a: 1, m: {b: null}}", "", "{m: {}}"},
		"a null over nothing stays":       {"{a: null, m: {b: null}}", "{m: {}}", "", "{a: null, m: {b: null}}"},
		"a list is not merged":            {"{a: [1]}", "{a: [2, 3]}", "", "{a: [1]}"},
		"an umbrella's null":              {"{}", "{sub: {a: null}}", "{a: 1, b: 2}", "{sub: {b: 2, global: {}}}"},
		"a user's null through both":      {"{sub: {a: null}}", "{sub: {a: 1}}", "{a: 2}", "{sub: {global: {}}}"},
		"globals go down": {
			"{global: {m: {a: 1}}}", "{}", "{global: {m: {a: 2, b: 2}}}", "{global: {m: {a: 1}}, sub: {global: {m: {a: 1, b: 2}}}}",
		},
	} {
		top := &chart.Chart{Metadata: &chart.Metadata{Name: "top"}, Values: YAML(t, c.top)}
		if c.sub != "" {
			top.AddDependency(&chart.Chart{Metadata: &chart.Metadata{Name: "sub"}, Values: YAML(t, c.sub)})
		}
		got, err := charts.ValuesWithChartDefaults(top, YAML(t, c.user))
		Must(t, err)
		Equal(t, name, got, YAML(t, c.want))
	}
}
