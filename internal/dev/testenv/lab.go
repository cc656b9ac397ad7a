package testenv

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Lab runs tasks of the k8s module in a namespace that belongs to one test.
type Lab struct {
	Cluster
	Engine Engine
	T      *testing.T
	NS     string // the namespace
}

// NewLab returns a Lab that runs the module inside the test's process, on the package's APIServer. It makes the test parallel.
func NewLab(t *testing.T) *Lab {
	t.Parallel()
	return newLab(t, APIServer(t), true)
}

// NewEndToEndLab returns a Lab that runs the built binary, on the SharedCluster of Newest or Oldest. It makes the test parallel.
func NewEndToEndLab(t *testing.T, environment string) *Lab {
	t.Parallel()
	return newLab(t, SharedCluster(t, environment), false)
}

// OnBothVersions runs a test in a NewLab and, except with -short, also on the oldest supported Kubernetes.
func OnBothVersions(t *testing.T, test func(*testing.T, *Lab)) {
	t.Parallel()
	t.Run(Newest, func(t *testing.T) { test(t, NewLab(t)) })
	t.Run(Oldest, func(t *testing.T) {
		t.Parallel()
		test(t, newLab(t, SharedCluster(t, Oldest), true))
	})
}

func newLab(t *testing.T, c Cluster, inProcess bool) *Lab {
	return &Lab{Cluster: c, Engine: Engine{Kubeconfig: c.Kubeconfig, Diff: true, InProcess: inProcess}, T: t, NS: c.Namespace(t)}
}

// Args completes the k8s module's arguments, given as the inside of a flow mapping in which NS is the namespace.
func (l *Lab) Args(args string, formatArgs []any) string {
	if len(formatArgs) > 0 {
		args = fmt.Sprintf(args, formatArgs...)
	}
	return regexp.MustCompile(`([ .])NS\b`).ReplaceAllString("{namespace: NS, "+args+"}", "${1}"+l.NS)
}

// Run runs a k8s task that must succeed, and returns its result.
func (l *Lab) Run(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	return l.Engine.Run(l.T, "k8s", l.Args(args, formatArgs))
}

// Fail runs a k8s task that must fail, and returns its result.
func (l *Lab) Fail(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	return l.Engine.Fail(l.T, "k8s", l.Args(args, formatArgs))
}

// Check is like Run, in check mode.
func (l *Lab) Check(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	engine := l.Engine
	engine.Check = true
	return engine.Run(l.T, "k8s", l.Args(args, formatArgs))
}

// ExpectChange runs a task that must change something. Check mode must predict the change, and a second run must change
// nothing.
func (l *Lab) ExpectChange(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	predicted, result := l.Check(args, formatArgs...), l.Run(args, formatArgs...)
	if !predicted.Bool("changed") || !result.Bool("changed") {
		l.T.Fatalf("changed is %v in check mode and %v in the run of %s", predicted["changed"], result["changed"], l.Args(args, formatArgs))
	}
	l.ExpectNoChange(args, formatArgs...)
	return result
}

// ExpectNoChange runs a task that must change nothing.
func (l *Lab) ExpectNoChange(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	predicted, result := l.Check(args, formatArgs...), l.Run(args, formatArgs...)
	for _, r := range []object.Object{predicted, result} {
		if r.Bool("changed") {
			l.T.Fatalf("%.300s should change nothing, but: %s", l.Args(args, formatArgs), JSON(r["diff"]))
		}
	}
	return result
}

// Live returns an object in the namespace, or nil.
func (l *Lab) Live(kind, name string) object.Object {
	l.T.Helper()
	return l.Get(l.T, strings.ReplaceAll(kind, "NS", l.NS), l.NS, name)
}

// LiveNames returns the names of the objects of a kind in the namespace.
func (l *Lab) LiveNames(kind string) []string {
	l.T.Helper()
	return l.Names(l.T, kind, l.NS)
}

// RunAsController writes under a field manager that Hawser takes for a controller, unlike kubectl or helm.
func (l *Lab) RunAsController(args string, formatArgs ...any) {
	l.T.Helper()
	l.Run("apply: true, server_side_apply: {field_manager: controller, force_conflicts: true}, "+args, formatArgs...)
}

// GadgetCRD returns the definition of Gadget.NS.example.com, with the schema of its spec.
func GadgetCRD(spec string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.NS.example.com},
  spec: {group: NS.example.com, scope: Namespaced,
  names: {kind: Gadget, plural: gadgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: ` + spec + `}}}}]}}`
}

// Pieces of YAML that many tests need.
const (
	FreeFormSchema = `{type: object, x-kubernetes-preserve-unknown-fields: true}`
	Gadget         = `api_version: NS.example.com/v1, kind: Gadget, name: g`
	ServerSide     = `apply: true, server_side_apply: {field_manager: test}`
)

// Modes has the arguments that select each way in which the k8s module can update an object.
var Modes = map[string]string{"patch": "state: present", "apply": "apply: true", "force": "force: true", "ssa": ServerSide}

// Deployment returns a Deployment with extra fields for its container, its pod's spec and its own spec.
func Deployment(container, pod, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {%s containers: [{%s name: web, image: "lab.test/web:1"}]}}}}`, spec, pod, container)
}

// ConfigMaps returns a definition option with that many ConfigMaps, named c000, c001 and so on.
func ConfigMaps(count int, value string) string {
	var definitions []string
	for i := range count {
		definitions = append(definitions, fmt.Sprintf("{kind: ConfigMap, metadata: {name: c%03d}, data: {k: %s}}", i, value))
	}
	return "definition: [" + strings.Join(definitions, ", ") + "]"
}

// PruneSet returns the arguments for a prune set with Secrets of the given names, separated by spaces, and more definitions.
func PruneSet(name, secrets string, more ...string) string {
	for secret := range strings.FieldsSeq(secrets) {
		more = append(more, "{kind: Secret, metadata: {name: "+secret+"}}")
	}
	return "prune: true, set_name: " + name + ", definition: [" + strings.Join(more, ", ") + "]"
}

// SuspendedJob is the arguments for a Job. Its two format verbs are the backoffLimit, which is mutable, and the image's tag, which is not.
const SuspendedJob = `kind: Job, name: j, definition: {spec: {suspend: true, backoffLimit: %d, ` +
	`template: {spec: {restartPolicy: Never, containers: [{name: a, image: "lab.test/a:%d"}]}}}}`
