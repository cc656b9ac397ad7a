// Package helm tests the Helm modules against a real control plane, chart repository and registry,
// with no helm on their PATH.
package helm

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is one test's namespace and home folder. Its release is named "app".
type fixture struct {
	testenv.Cluster
	t        *testing.T
	ns, home string
	engine   testenv.ModuleRunner
}

func newFixture(t *testing.T) fixture { return labOn(t, testenv.Newest) }

func labOn(t *testing.T, environment string) fixture {
	t.Helper()
	t.Parallel()
	c, home := testenv.SharedCluster(t, environment), t.TempDir()
	env := append(sandbox.EnvForHomeFolder(home), "PATH=/usr/bin:/bin", "SSL_CERT_FILE="+c.CAFile)
	runner := testenv.ModuleRunner{Binary: "hawser-helm", Kubeconfig: c.Kubeconfig, Diff: true, Env: env}
	return fixture{c, t, c.NewNamespace(t), home, runner}
}

func (l fixture) check() fixture {
	l.engine.Check = true
	return l
}

func (l fixture) with(env ...string) fixture {
	l.engine.Env = slices.Concat(l.engine.Env, env)
	return l
}

// args gives the helm module's arguments; options is the inside of a YAML flow mapping.
func (l fixture) args(chart, options string) string {
	return fmt.Sprintf("{name: app, namespace: %s, chart_ref: %q, %s}", l.ns, chart, options)
}

func (l fixture) helm(chart, options string) object.Object {
	l.t.Helper()
	return l.engine.Run(l.t, "helm", l.args(chart, options))
}

func (l fixture) fails(chart, options string, phrases ...string) object.Object {
	l.t.Helper()
	result := l.engine.RunExpectingFailure(l.t, "helm", l.args(chart, options))
	testenv.Contains(l.t, result.String("msg"), phrases...)
	return result
}

// expectChanges checks that a preview and then the real run both report the wanted changes, and returns both results.
func (l fixture) expectChanges(chart, options string, want ...string) (preview, real object.Object) {
	l.t.Helper()
	preview, real = l.check().helm(chart, options), l.helm(chart, options)
	slices.Sort(want)
	for name, result := range map[string]object.Object{"preview": preview, "real run": real} {
		testenv.Equal(l.t, name+" changed", result["changed"], len(want) > 0)
		testenv.Equal(l.t, name+" of {"+options+"}", strings.Join(l.summary(result), ", "), strings.Join(want, ", "))
	}
	return preview, real
}

// expectNoChange checks that a task changes nothing, and finds no drift.
func (l fixture) expectNoChange(chart, options string) {
	l.t.Helper()
	_, result := l.expectChanges(chart, options)
	testenv.Equal(l.t, "warnings", result["warnings"], nil)
}

// summary lists a diff as "+Kind name", "~Kind name" and "-Kind name".
func (l fixture) summary(result object.Object) (lines []string) {
	for _, entry := range result.MapsAt("diff") {
		sign, name := "~", entry.String("after_header")
		if entry.String("before") == "" {
			sign = "+"
		} else if entry.String("after") == "" {
			sign, name = "-", entry.String("before_header")
		}
		lines = append(lines, sign+strings.ReplaceAll(strings.ReplaceAll(name, l.ns+"/", ""), l.ns, "NS"))
	}
	slices.Sort(lines)
	return lines
}

func entryFor(result object.Object, name string) object.Object {
	for _, entry := range result.MapsAt("diff") {
		if strings.HasSuffix(entry.String("after_header"), "/"+name) {
			return entry
		}
	}
	return nil
}

// state returns the newest revision and its status, such as "2 failed".
func (l fixture) state() string {
	l.t.Helper()
	info := l.engine.Run(l.t, "helm_info", "{name: app, namespace: %s, release_state: [all]}", l.ns)
	return strings.TrimSpace(info.String("status", "revision") + " " + info.String("status", "status"))
}

func (l fixture) data(name string) map[string]any {
	return l.Get(l.t, "ConfigMap", l.ns, name).Map("data")
}

// chart writes a chart named "demo" with one template, and more files as pairs of name and content.
func (l fixture) chart(template string, files ...string) string {
	dir := filepath.Join(l.t.TempDir(), "demo")
	files = append([]string{"Chart.yaml", "apiVersion: v2\nname: demo\nversion: 0.1.0\n", "templates/all.yaml", template}, files...)
	for pair := range slices.Chunk(files, 2) {
		testenv.WriteFile(l.t, dir, pair[0], pair[1])
	}
	return dir
}

// shop copies the test chart that uses every feature, and gives it an API group that no other test has.
func (l fixture) shop() string {
	dir := l.t.TempDir()
	testenv.Must(l.t, filepath.WalkDir("testdata/shop", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		testenv.WriteFile(l.t, dir, path, strings.ReplaceAll(string(content), "GROUP", l.ns+".test"))
		return err
	}))
	return filepath.Join(dir, "testdata/shop")
}

func configMap(name, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata: {%s }\n", name, data)
}

var greeter = configMap("words", `greeting: {{ .Values.greeting | default "hello" | quote }}`)

// neverReady is a workload that never becomes ready, because the cluster has no node.
const neverReady = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stuck}
spec:
  selector: {matchLabels: {app: stuck}}
  template: {metadata: {labels: {app: stuck}}, spec: {containers: [{name: a, image: "lab.test/a:1"}]}}
`

// run runs a pinned program, such as helm or kubectl, in the test's namespace and home.
func (l fixture) run(environment, name string, args ...string) string {
	l.t.Helper()
	command := exec.Command(testenv.PinnedToolPath(l.t, environment, name), args...)
	command.Env = slices.Concat(sandbox.IsolatedEnviron(), l.engine.Env, []string{"KUBECONFIG=" + l.KubeconfigFor(l.t, "", "", l.ns)})
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		l.t.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
	}
	return string(output)
}

func (l fixture) kubectl(args ...string) string {
	l.t.Helper()
	return l.run(testenv.Newest, "kubectl", args...)
}

func filesUnder(t *testing.T, dir string) (files []string) {
	testenv.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, strings.TrimPrefix(path, dir+"/"))
		}
		return err
	}))
	return files
}
