// Package k8s tests the k8s modules and lookups against a real control plane.
package k8s

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

func TestMain(m *testing.M) { Main(m) }

// lab is one test's namespace on a shared cluster.
type lab struct {
	Cluster
	Engine Engine
	t      *testing.T
	ns     string
}

func newLab(t *testing.T) *lab { return labOn(t, Newest) }

func labOn(t *testing.T, tools string) *lab {
	t.Parallel()
	c := SharedCluster(t, tools)
	return &lab{Cluster: c, Engine: Engine{Kubeconfig: c.Kubeconfig, Diff: true}, t: t, ns: c.Namespace(t)}
}

// onBoth runs a test on the newest and the oldest Kubernetes.
func onBoth(t *testing.T, test func(*testing.T, *lab)) {
	t.Parallel()
	for _, tools := range []string{Newest, Oldest} {
		t.Run(tools, func(t *testing.T) { test(t, labOn(t, tools)) })
	}
}

// args completes the k8s module's arguments, given as the inside of a flow mapping in which NS is the namespace.
func (l *lab) args(args string, formatArgs []any) string {
	if len(formatArgs) > 0 {
		args = fmt.Sprintf(args, formatArgs...)
	}
	return regexp.MustCompile(`([ .])NS\b`).ReplaceAllString("{namespace: NS, "+args+"}", "${1}"+l.ns)
}

func (l *lab) run(args string, formatArgs ...any) object.Object {
	l.t.Helper()
	return l.Engine.Run(l.t, "k8s", l.args(args, formatArgs))
}

func (l *lab) fail(args string, formatArgs ...any) object.Object {
	l.t.Helper()
	return l.Engine.Fail(l.t, "k8s", l.args(args, formatArgs))
}

func (l *lab) check(args string, formatArgs ...any) object.Object {
	l.t.Helper()
	engine := l.Engine
	engine.Check = true
	return engine.Run(l.t, "k8s", l.args(args, formatArgs))
}

// expectChange runs a task that must change something. Check mode must predict the change, and a second run must change
// nothing.
func (l *lab) expectChange(args string, formatArgs ...any) object.Object {
	l.t.Helper()
	predicted, result := l.check(args, formatArgs...), l.run(args, formatArgs...)
	if !predicted.Bool("changed") || !result.Bool("changed") {
		l.t.Fatalf("changed is %v in check mode and %v in the run of %s", predicted["changed"], result["changed"], l.args(args, formatArgs))
	}
	l.expectNoChange(args, formatArgs...)
	return result
}

// expectNoChange runs a task that must change nothing.
func (l *lab) expectNoChange(args string, formatArgs ...any) object.Object {
	l.t.Helper()
	predicted, result := l.check(args, formatArgs...), l.run(args, formatArgs...)
	for _, r := range []object.Object{predicted, result} {
		if r.Bool("changed") {
			l.t.Fatalf("%.300s should change nothing, but: %s", l.args(args, formatArgs), JSON(r["diff"]))
		}
	}
	return result
}

func (l *lab) get(kind, name string) object.Object {
	l.t.Helper()
	return l.Get(l.t, strings.ReplaceAll(kind, "NS", l.ns), l.ns, name)
}

func (l *lab) names(kind string) []string {
	l.t.Helper()
	return l.Names(l.t, kind, l.ns)
}

// asController writes under a field manager that Hawser takes for a controller, unlike kubectl or helm.
func (l *lab) asController(args string, formatArgs ...any) {
	l.t.Helper()
	l.run("apply: true, server_side_apply: {field_manager: controller, force_conflicts: true}, "+args, formatArgs...)
}

// crd returns the definition of Gadget.NS.example.com, with the schema of its spec.
func crd(spec string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.NS.example.com},
  spec: {group: NS.example.com, scope: Namespaced,
  names: {kind: Gadget, plural: gadgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: ` + spec + `}}}}]}}`
}

const (
	freeForm = `{type: object, x-kubernetes-preserve-unknown-fields: true}`
	gadget   = `api_version: NS.example.com/v1, kind: Gadget, name: g`
	ssa      = `apply: true, server_side_apply: {field_manager: test}`
)

var modes = map[string]string{"patch": "state: present", "apply": "apply: true", "force": "force: true", "ssa": ssa}

// deployment returns a Deployment with extra fields for its container, its pod's spec and its own spec.
func deployment(container, pod, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {%s containers: [{%s name: web, image: "lab.test/web:1"}]}}}}`, spec, pod, container)
}

func configMaps(count int, value string) string {
	var definitions []string
	for i := range count {
		definitions = append(definitions, fmt.Sprintf("{kind: ConfigMap, metadata: {name: c%03d}, data: {k: %s}}", i, value))
	}
	return "definition: [" + strings.Join(definitions, ", ") + "]"
}
