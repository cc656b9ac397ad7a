package testenv

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// K8sFixture runs tasks of the k8s module in a namespace that belongs to one test.
type K8sFixture struct {
	Cluster
	Engine ModuleRunner
	T      *testing.T
	NS     string // the namespace
}

// NewK8sFixture returns a K8sFixture that runs the module inside the test's process, on the package's APIServer. It
// makes the test parallel.
func NewK8sFixture(t *testing.T) *K8sFixture {
	t.Parallel()
	return newK8sFixtureOn(t, APIServer(t), true)
}

// NewEndToEndK8sFixture returns a K8sFixture that runs the built binary, on the SharedCluster of Newest or Oldest. It makes
// the test parallel.
func NewEndToEndK8sFixture(t *testing.T, environment string) *K8sFixture {
	t.Parallel()
	return newK8sFixtureOn(t, SharedCluster(t, environment), false)
}

// OnNewestAndOldestKubernetes runs a test in a NewK8sFixture and, except with -short, also on the oldest supported
// Kubernetes.
func OnNewestAndOldestKubernetes(t *testing.T, test func(*testing.T, *K8sFixture)) {
	t.Parallel()
	t.Run(Newest, func(t *testing.T) { test(t, NewK8sFixture(t)) })
	t.Run(Oldest, func(t *testing.T) {
		t.Parallel()
		test(t, newK8sFixtureOn(t, SharedCluster(t, Oldest), true))
	})
}

func newK8sFixtureOn(t *testing.T, c Cluster, inProcess bool) *K8sFixture {
	return &K8sFixture{Cluster: c, Engine: ModuleRunner{Kubeconfig: c.Kubeconfig, Diff: true, InProcess: inProcess}, T: t,
		NS: c.NewNamespace(t)}
}

// ArgsInNamespace completes the k8s module's arguments, given as the inside of a flow mapping in which NS is the namespace.
func (l *K8sFixture) ArgsInNamespace(args string, formatArgs []any) string {
	if len(formatArgs) > 0 {
		args = fmt.Sprintf(args, formatArgs...)
	}
	return regexp.MustCompile(`([ .])NS\b`).ReplaceAllString("{namespace: NS, "+args+"}", "${1}"+l.NS)
}

// Run runs a k8s task that must succeed, and returns its result.
func (l *K8sFixture) Run(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	return l.Engine.Run(l.T, "k8s", l.ArgsInNamespace(args, formatArgs))
}

// RunExpectingFailure runs a k8s task that must fail, and returns its result.
func (l *K8sFixture) RunExpectingFailure(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	return l.Engine.RunExpectingFailure(l.T, "k8s", l.ArgsInNamespace(args, formatArgs))
}

// RunInCheckMode is like Run, in check mode.
func (l *K8sFixture) RunInCheckMode(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	engine := l.Engine
	engine.Check = true
	return engine.Run(l.T, "k8s", l.ArgsInNamespace(args, formatArgs))
}

// ExpectChange runs a task that must change something. Check mode must predict the change, and a second run must change
// nothing.
func (l *K8sFixture) ExpectChange(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	predicted, result := l.RunInCheckMode(args, formatArgs...), l.Run(args, formatArgs...)
	if !predicted.Bool("changed") || !result.Bool("changed") {
		l.T.Fatalf("changed is %v in check mode and %v in the run of %s", predicted["changed"], result["changed"],
			l.ArgsInNamespace(args, formatArgs))
	}
	l.ExpectNoChange(args, formatArgs...)
	return result
}

// ExpectNoChange runs a task that must change nothing.
func (l *K8sFixture) ExpectNoChange(args string, formatArgs ...any) object.Object {
	l.T.Helper()
	predicted, result := l.RunInCheckMode(args, formatArgs...), l.Run(args, formatArgs...)
	for _, r := range []object.Object{predicted, result} {
		if r.Bool("changed") {
			l.T.Fatalf("%.300s should change nothing, but: %s", l.ArgsInNamespace(args, formatArgs), JSON(r["diff"]))
		}
	}
	return result
}

// LiveObject returns an object in the namespace, or nil.
func (l *K8sFixture) LiveObject(kind, name string) object.Object {
	l.T.Helper()
	return l.Get(l.T, strings.ReplaceAll(kind, "NS", l.NS), l.NS, name)
}

// LiveNames returns the names of the objects of a kind in the namespace.
func (l *K8sFixture) LiveNames(kind string) []string {
	l.T.Helper()
	return l.ObjectNames(l.T, kind, l.NS)
}

// RunAsController writes under a field manager that Hawser takes for a controller, unlike kubectl or helm.
func (l *K8sFixture) RunAsController(args string, formatArgs ...any) {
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

// UpdateModeArgs has the arguments that select each way in which the k8s module can update an object.
var UpdateModeArgs = map[string]string{"patch": "state: present", "apply": "apply: true", "force": "force: true", "ssa": ServerSide}

// DeploymentYAML returns a Deployment with extra fields for its container, its pod's spec and its own spec.
func DeploymentYAML(container, pod, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {%s containers: [{%s name: web, image: "lab.test/web:1"}]}}}}`, spec, pod, container)
}

// ConfigMapsArg returns a definition option with that many ConfigMaps, named c000, c001 and so on.
func ConfigMapsArg(count int, value string) string {
	var definitions []string
	for i := range count {
		definitions = append(definitions, fmt.Sprintf("{kind: ConfigMap, metadata: {name: c%03d}, data: {k: %s}}", i, value))
	}
	return "definition: [" + strings.Join(definitions, ", ") + "]"
}

// PruneSetArgs returns the arguments for a prune set with Secrets of the given names, separated by spaces, and more
// definitions.
func PruneSetArgs(name, secrets string, more ...string) string {
	for secret := range strings.FieldsSeq(secrets) {
		more = append(more, "{kind: Secret, metadata: {name: "+secret+"}}")
	}
	return "prune: true, set_name: " + name + ", definition: [" + strings.Join(more, ", ") + "]"
}

// SuspendedJobArgs is the arguments for a Job. Its two format verbs are the backoffLimit, which is mutable, and the
// image's tag, which is not.
const SuspendedJobArgs = `kind: Job, name: j, definition: {spec: {suspend: true, backoffLimit: %d, ` +
	`template: {spec: {restartPolicy: Never, containers: [{name: a, image: "lab.test/a:%d"}]}}}}`
