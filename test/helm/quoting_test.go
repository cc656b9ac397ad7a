package helm

import (
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestAYAMLErrorInARenderQuotesNoValue(t *testing.T) {
	l := newFixture(t)
	chart := l.chart("apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  dsn: {{ .Values.dsn }}\n")
	for _, value := range []string{"*hush-hush", "!!int hush-hush", "{[hush-hush]: x}"} {
		testenv.Lacks(t, l.fails(chart, "values: {dsn: '"+value+"'}", "templates/all.yaml"), "hush-hush")
	}
}
