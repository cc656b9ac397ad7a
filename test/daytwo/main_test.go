// Package daytwo tests what a team needs after the first install: rollbacks, stuck releases, CRDs, drift and waits.
package daytwo

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestMain(m *testing.M) { Main(m) }

// fixture has a namespace, and the release "app" of a chart in a folder of its own.
type fixture struct {
	Cluster
	*testing.T
	ns, chart string
	engine    ModuleRunner
}

const templates = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {colour: "{{ .Values.colour }}", size: small} }
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: {{ .Values.replicas }}, selector: {matchLabels: {a: b} },
  template: {metadata: {labels: {a: b} },
    spec: {containers: [{name: web, image: "lab.test/web:1", env: [{name: A, value: a}, {name: B, value: b}]}]} } } }
{{- if eq .Values.colour "red" }}
---
{apiVersion: v1, kind: Secret, metadata: {name: only-red}, stringData: {password: planted-password} }
{{- end }}`

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	l := &fixture{Cluster: SharedCluster(t, Newest), T: t, chart: t.TempDir()}
	l.ns, l.engine = l.NewNamespace(t), ModuleRunner{Kubeconfig: l.Kubeconfig, Diff: true}
	WriteFile(t, l.chart, "Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0, appVersion: '7'}")
	WriteFile(t, l.chart, "values.yaml", "{colour: red, replicas: 0}")
	WriteFile(t, l.chart, "templates/all.yaml", templates)
	return l
}

// try runs a module in the fixture's namespace. A Helm module gets the fixture's release.
func (l *fixture) try(module, args string, values ...any) object.Object {
	l.Helper()
	engine, own := l.engine, ""
	if strings.HasPrefix(module, "helm") {
		engine.Binary, own = "hawser-helm", "name: app, "
	}
	if module == "helm" {
		own += "chart_ref: " + l.chart + ", "
	}
	return engine.RunAllowingFailure(l, module, "{namespace: "+l.ns+", "+own+fmt.Sprintf(args, values...)+"}")
}

// expect runs a module and checks its outcome, which is "ok", "changed" or "failed". It also checks that check mode
// predicts that outcome.
func (l *fixture) expect(outcome, module, args string, values ...any) object.Object {
	l.Helper()
	var result object.Object
	for _, l.engine.Check = range []bool{true, false} {
		result = l.try(module, args, values...)
		got := map[bool]string{true: "changed", false: "ok"}[result.Bool("changed")]
		if result.Bool("failed") {
			got = "failed"
		}
		if got != outcome {
			l.Fatalf("%s %s is %s, not %s, with check mode %v: %.1500s", module,
				fmt.Sprintf(args, values...), got, outcome, l.engine.Check, JSON(result))
		}
	}
	return result
}

func (l *fixture) colour() string { return l.Get(l, "ConfigMap", l.ns, "app").String("data", "colour") }

func (l *fixture) statuses() (all []string) {
	for _, row := range l.try("helm_info", "history: true").MapsAt("history") {
		all = append(all, row.String("status"))
	}
	return all
}
