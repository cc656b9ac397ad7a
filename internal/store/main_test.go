package store_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/process/runfolder"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/store/preview"
)

func TestMain(m *testing.M) { Main(m) }

// fixture is one test's namespace on a real API server.
type fixture struct {
	Cluster
	t  *testing.T
	ns string
}

func newFixture(t *testing.T, given ...string) fixture {
	t.Parallel()
	c := APIServer(t)
	f := fixture{c, t, c.NewNamespace(t)}
	for _, manifests := range given {
		f.mustRun(c.Client, patch(manifests))
	}
	return f
}

// step is one task: some manifests, and how they are written.
type step struct {
	manifests string
	options   reconcile.Options
}

func patch(manifests string) step   { return step{manifests, reconcile.Options{}} }
func apply(manifests string) step   { return step{manifests, reconcile.Options{Apply: true}} }
func replace(manifests string) step { return step{manifests, reconcile.Options{Force: true}} }
func remove(manifests string) step {
	return step{manifests, reconcile.Options{State: reconcile.Absent}}
}
func applyAs(manager, manifests string) step {
	return step{manifests, reconcile.Options{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: manager}}}
}

// expand replaces NS with the namespace, and UID(Kind name) with the UID of that live object.
func (f fixture) expand(text string) string {
	return regexp.MustCompile(`UID\(\w+ [\w-]+\)`).ReplaceAllStringFunc(strings.ReplaceAll(text, "NS", f.ns), func(call string) string {
		kind, name, _ := strings.Cut(call[len("UID("):len(call)-1], " ")
		return f.Get(f.t, kind, f.ns, name).UID()
	})
}

func (f fixture) run(s *store.Store, task step) (reconcile.Report, error) {
	documents := Documents(f.t, "["+f.expand(task.manifests)+"]")
	for _, document := range documents {
		if document.Object.Namespace() == "" {
			document.Object.Set(f.ns, "metadata", "namespace")
		}
	}
	return reconcile.Run(f.t.Context(), s, reconcile.TargetsFromDocuments(documents), task.options)
}

func (f fixture) mustRun(s *store.Store, tasks ...step) {
	f.t.Helper()
	for _, task := range tasks {
		_, err := f.run(s, task)
		Must(f.t, err)
	}
}

// summary runs a task, and returns what it did to each object: its action, "none", or the reason of its failure.
func (f fixture) summary(s *store.Store, task step) (words string, after []object.Object) {
	report, _ := f.run(s, task) // Each outcome has its own error.
	var all []string
	for _, outcome := range report.Outcomes {
		switch {
		case outcome.Err != nil:
			f.t.Log(outcome.Err)
			all = append(all, string(cluster.StatusOfError(outcome.Err).Reason))
		case outcome.Change == nil:
			all = append(all, "none")
		default:
			all = append(all, string(outcome.Change.Action))
			after = append(after, outcome.Change.After)
		}
	}
	return strings.Join(all, " "), after
}

// playbookMemory returns a PreviewedObjects that several tasks share, as those of a playbook do.
func (f fixture) playbookMemory() *preview.PreviewedObjects {
	folder, release, err := runfolder.Create()
	Must(f.t, err)
	state, err := folder.ReadAndLock(f.t.Context(), "preview")
	Must(f.t, err)
	f.t.Cleanup(func() {
		state.DiscardUnsaved()
		Must(f.t, errors.Join(release(), os.RemoveAll(folder.Path)))
	})
	return preview.NewPreviewedObjects(state)
}

// as returns a connection for a user who has only the given rules, in the namespace.
func (f fixture) as(rules string) *store.Store {
	s := Connect(f.t, f.KubeconfigFor(f.t, "", f.NewUserWithRules(f.t, f.ns, rules), f.ns))
	Eventually(f.t, "the user's rights", func() bool {
		_, err := s.Get(f.t.Context(), object.MustBuiltinResource("ConfigMap"), f.ns, "any")
		return err == nil
	})
	return s
}

func configMap(name, fields string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, %s}", name, fields)
}

// ownedBy returns an object of a core kind that has owners, each given as "Kind name".
func ownedBy(kind, name, fields string, owners ...string) string {
	var references []string
	for _, owner := range owners {
		ownerKind, ownerName, _ := strings.Cut(owner, " ")
		references = append(references, fmt.Sprintf("{apiVersion: v1, kind: %s, name: %s, uid: UID(%s)}", ownerKind, ownerName, owner))
	}
	return fmt.Sprintf("{kind: %s, metadata: {name: %s, ownerReferences: [%s]}, %s}", kind, name, strings.Join(references, ", "), fields)
}

func workload(kind, spec, image string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: web}, spec: {%s selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "lab.test/%s"}]}}}}`, kind, spec, image)
}

func claim(name string) string {
	return "{kind: PersistentVolumeClaim, metadata: {name: " + name + "}, " + claimSpec + "}"
}

func widgetCRD(properties string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NS.example.com},
  spec: {group: NS.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true,
  storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {` + properties + `}}}}}}]}}`
}

func widget(spec string) string {
	return "{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: w}, spec: {" + spec + "}}"
}

const (
	claimSpec      = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	claimTemplates = "volumeClaimTemplates: [{metadata: {name: data}, " + claimSpec + "}],"
	podSpec        = `spec: {containers: [{name: main, image: "lab.test/a:1"}]}`
	newNamespace   = "{kind: Namespace, metadata: {name: NS-new}}"
	ownNamespace   = "{kind: Namespace, metadata: {name: NS}}"
)
