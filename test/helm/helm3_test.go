package helm

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func (l fixture) helm3(args ...string) string {
	l.t.Helper()
	return l.run(testenv.Incumbent, "helm", args...)
}

func showsValues(name string) string { return configMap(name, "all: {{ toJson .Values | quote }}") }

// umbrella writes a chart with a subchart, and with a null in every place where values can have one. dependencies goes
// into its Chart.yaml.
func (l fixture) umbrella(dependencies string) string {
	return l.chart(showsValues("top"),
		"Chart.yaml", "{apiVersion: v2, name: demo, version: 0.1.0, dependencies: ["+dependencies+"]}",
		"values.yaml",
		"{bare: null, kept: {plain: null, tuned: 1}, sub: {limits: {cpu: null}, gone: null}, global: {none: null, m: {a: 1}}}",
		"charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 0.1.0}",
		"charts/sub/values.yaml", "{limits: {cpu: 1, memory: 2}, gone: here, own: null, global: {none: sub, m: {b: 2}}}",
		"charts/sub/templates/all.yaml", showsValues("sub"))
}

const namedSubchart = "{name: sub, version: 0.1.0}"

func TestTemplatesRenderAsInHelm3(t *testing.T) {
	l := newFixture(t)
	const ordered = "kind: ValidatingWebhookConfiguration\n---\nkind: Issuer\ntext: |+\n  kept\n\n\n---\nkind: Issuer\n\t\n"
	charts := []string{l.umbrella(""), l.umbrella(namedSubchart), l.chart(""), l.chart(ordered, "crds/a.yaml", "kind: A\n\n")}
	charts = append(charts, l.chart("---\n---\nkind: B\n---\n\n---\n---\n---\nkind: C\n--- # c\nkind: D\n---kind: E\n---\n---"),
		l.chart("kind: A\nserver: {{ .Capabilities.KubeVersion }}\napis: {{ sortAlpha .Capabilities.APIVersions | toJson }}"))
	for _, chart := range charts {
		for _, values := range []string{
			"{}", "{bare: null, new: null, kept: {plain: null, tuned: null, new: null}}",
			"{sub: {limits: {memory: null}, own: {a: null}}, global: {m: {b: null}}}",
		} {
			want := l.helm3("template", chart, "--include-crds", "-f", testenv.WriteFile(t, l.home, "values.yaml", values))
			got := l.engine.Run(t, "helm_template", "{chart_ref: %q, include_crds: true, values: %s}", chart, values)
			testenv.Equal(t, values, got["stdout"], want)
		}
	}
}

func TestUpgradesRenderAsInHelm3(t *testing.T) {
	for _, dependencies := range []string{"", namedSubchart} {
		t.Run(dependencies, func(t *testing.T) {
			l := newFixture(t)
			theirs, chart := l, l.umbrella(dependencies)
			theirs.ns = l.NewNamespace(t)
			for _, step := range []struct{ flags, options string }{
				{"--set=big=10000000", "set_values: [{value: big=10000000}]"},
				{"--reuse-values --set=a=b", "reuse_values: true, values: {a: b}"},
				{"--set=kept.tuned=null", "values: {kept: {tuned: null}}"},
				{"--reuse-values --set=c=d", "reuse_values: true, values: {c: d}"},
			} {
				theirs.helm3(append([]string{"upgrade", "-i", "app", chart}, strings.Fields(step.flags)...)...)
				l.helm(chart, step.options)
				testenv.Equal(t, step.flags, l.helm3("get", "manifest", "app"), theirs.helm3("get", "manifest", "app"))
				info := l.engine.Run(t, "helm_info", "{name: app, namespace: %s, get_all_values: true}", l.ns)
				testenv.Equal(t, "all values", info.Map("status", "values"),
					testenv.YAML(t, theirs.helm3("get", "values", "--all", "--output=json", "app")))
				l.expectChanges(chart, step.options)
				theirs.expectChanges(chart, step.options)
			}
		})
	}
}

// expectRenderWarning checks that a task does not upgrade the release, but warns that an upgrade would render it
// differently.
func (l fixture) expectRenderWarning(chart, options string) {
	l.t.Helper()
	_, result := l.expectChanges(chart, options)
	testenv.Contains(l.t, result["warnings"], "its next upgrade will render it differently")
}

func TestAReleaseOfHelm4Stays(t *testing.T) {
	for _, dependencies := range []string{"", namedSubchart} {
		t.Run(dependencies, func(t *testing.T) {
			l := newFixture(t)
			chart := l.umbrella(dependencies)
			l.run(testenv.Peers, "helm", "install", "app", chart)
			l.expectRenderWarning(chart, "")
			l.helm(chart, "force: true")
			testenv.Lacks(t, l.data("sub")["all"], `"cpu":1`)
			l.expectNoChange(chart, "")
		})
	}
}

func TestAReleaseOfHelm3Stays(t *testing.T) {
	l := newFixture(t)
	chart := l.umbrella("")
	l.helm3("install", "app", chart)
	l.expectNoChange(chart, "")
}

func TestANewNullInAChartIsAChange(t *testing.T) {
	l := newFixture(t)
	with := func(values string) string { return l.chart(showsValues("top"), "values.yaml", values) }
	l.helm3("install", "app", with("m: {a: 1}"))
	l.expectChanges(with("m: {a: 1, b: null}"), "", "~ConfigMap top")
	l.expectChanges(with("m: {a: 1, b: null, c: null}"), "", "~ConfigMap top")
}

func TestReusingAloneIsNoChange(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(configMap("words", `set: "{{ .Values.set }}", file: "{{ .Values.file }}", keys: "{{ keys .Values.m }}"`),
		"values.yaml", "m: {a: 1}")
	l.helm(chart, "values: {file: 20000000, m: {a: null}}, set_values: [{value: set=10000000}]")
	l.expectRenderWarning(chart, "reuse_values: true")
	l.expectRenderWarning(chart, "reset_then_reuse_values: true")
	testenv.Equal(t, "the integer", l.data("words")["set"], "10000000")
}

func TestAChartThatAsksForNewPodsWarns(t *testing.T) {
	for annotation, warns := range map[string]bool{
		"now | unixEpoch": true, "randAlphaNum 5": true, "uuidv4": true,
		`lookup "apps/v1" "Deployment" .Release.Namespace "stuck" | empty`: false,
	} {
		t.Run(annotation, func(t *testing.T) {
			l := newFixture(t)
			annotated := fmt.Sprintf(`template: {metadata: {annotations: {roll: "{{ %s }}" }, `, annotation)
			chart := l.chart(strings.Replace(neverReady, "template: {metadata: {", annotated, 1))
			l.helm(chart, "")
			if !warns {
				l.expectNoChange(chart, "")
				return
			}
			_, result := l.expectChanges(chart, "")
			testenv.Contains(t, result["warnings"], "Deployment stuck", "force: true")
		})
	}
}

func TestAPostRendererGetsWhatHelm3GivesIt(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(`apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: left}, data: &both {colour: teal}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: right}, data: *both}
`, "templates/y.yaml", "{apiVersion: v1, kind: SecretList, items: [{apiVersion: v1, kind: Secret, metadata: {name: item}}]}",
		"templates/z.yaml", "apiVersion: v1\nkind:   Secret # first\nmetadata: {name: early}\n")
	script := testenv.WriteFile(t, l.home, "tee.sh", "#!/bin/sh\ntee "+l.home+"/input")
	l.helm3("template", "app", chart, "--post-renderer", script)
	want := l.read(l.home, "input")
	l.expectChanges(chart, "post_renderer: "+script, "+ConfigMap left", "+ConfigMap right", "+Secret early", "+Secret item")
	testenv.Equal(t, "input", l.read(l.home, "input"), want)
	testenv.Equal(t, "the alias", l.data("right")["colour"], "teal")
	l.expectNoChange(chart, "post_renderer: "+script)
	l.expectChanges(chart, "state: absent", "-ConfigMap left", "-ConfigMap right", "-Secret early", "-Secret item")
}

func TestUnknownTagsInValues(t *testing.T) {
	l := newFixture(t)
	file := testenv.WriteFile(t, l.home, "tagged.yaml", "a: !!string 20240131\nb: !mine {c: !mine true}\n!mine d: !mine [1]\ne: !MARKED\n")
	want := testenv.YAML(t, l.helm3("template", l.chart(valuesAsJSON), "-f", file))["all"]
	got, warnings := l.renderedValues("values_files: [" + file + "]")
	testenv.Contains(t, warnings, "tagged.yaml:4: this is empty", "put it in quotes")
	testenv.Lacks(t, warnings, "MARKED")
	testenv.Equal(t, "values", got, want)
	testenv.Contains(t, testenv.JSON(got), `"20240131"`)
}

func TestARegistryOnLocalhostNeedsNoTLS(t *testing.T) {
	l := newFixture(t)
	server := httptest.NewServer(newRegistry())
	t.Cleanup(server.Close)
	address := strings.Replace(server.URL, "http://127.0.0.1", "oci://localhost", 1)
	l.helm3("push", l.publish(t.TempDir(), "1.0.0")+"/demo-1.0.0.tgz", address, "--plain-http")
	l.expectChanges(address+"/demo", "chart_version: 1.0.0", "+ConfigMap words")
	l.expectNoChange(address+"/demo", "")
}

func TestForceAllowsAStrayField(t *testing.T) {
	l := newFixture(t)
	chart := l.chart(strings.Replace(greeter, "  name:", "  stray: here\n  name:", 1))
	l.helm(chart, "")
	l.expectChanges(chart, "force: true, values: {greeting: forced}", "~ConfigMap words")
}

func TestCreateNamespaceWithoutTheRight(t *testing.T) {
	for _, resources := range []string{"'*'", "secrets, configmaps"} {
		t.Run(resources, func(t *testing.T) {
			l := newFixture(t)
			user := l.NewUserWithRules(t, l.ns, "[{apiGroups: [''], resources: ["+resources+"], verbs: ['*']}]")
			l.engine.Kubeconfig = l.KubeconfigFor(t, "", user, l.ns)
			l.expectChanges(l.chart(greeter), "create_namespace: true", "+ConfigMap words")
		})
	}
}

func TestCleanupOnFail(t *testing.T) {
	l := newFixture(t)
	l.helm(l.chart(greeter), "")
	failing := func(name string) string { return l.chart(greeter + configMap(name, "") + configMap("Refused", "")) }
	l.fails(failing("removed"), "cleanup_on_fail: true", `"Refused" is invalid`)
	l.fails(failing("left"), "", `"Refused" is invalid`)
	names := l.ObjectNames(t, "ConfigMap", l.ns)
	testenv.Contains(t, names, "words", "left")
	testenv.Lacks(t, names, "removed")
	l.fails(failing("x"), "cleanup_on_fail: true, replace: true", "mutually exclusive")
}
