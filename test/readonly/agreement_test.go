package readonly

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/plan"
	"github.com/hawser-k8s/hawser/internal/model/servertext"
	"github.com/hawser-k8s/hawser/internal/store"
)

const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.NS.example.com}
spec:
  group: NS.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, properties: {phase: {type: string}}}
            spec:
              type: object
              properties:
                shape: {type: string, default: round, enum: [round, square]}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                steps: {type: array, items: {type: object, properties: {run: {type: string}, retries: {type: integer, default: 3}}}}
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}, size: {type: integer, default: 1}}}
`

// objects returns the text of testdata/objects.yaml, before or after its edit.
func objects(t *testing.T, namespace string, edited bool) string {
	text, err := os.ReadFile("testdata/objects.yaml")
	Must(t, err)
	chosen := regexp.MustCompile(`<<(.*?)\|(.*?)>>`).ReplaceAllString(string(text), map[bool]string{false: "$1", true: "$2"}[edited])
	return strings.ReplaceAll(chosen, "NS", namespace)
}

// prepare creates a namespace, and what the objects need beside it.
func prepare(t *testing.T, c Cluster) string {
	c.SkipWithoutControllers(t)
	namespace := c.NewNamespace(t)
	c.Apply(t, "", strings.ReplaceAll(widgets+"---\n{kind: Namespace, metadata: {name: NS-limits}}", "NS", namespace))
	Eventually(t, "the default service account", func() bool { return c.Get(t, "ServiceAccount", namespace, "default") != nil })
	return namespace
}

func TestAPredictionIsWhatADryRunAnswers(t *testing.T) {
	patch, apply, replace := reconcile.Options{}, reconcile.Options{Apply: true}, reconcile.Options{Force: true}
	serverSide := reconcile.Options{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: "first"}}
	rival := reconcile.Options{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: "second"}}
	forced := reconcile.Options{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: "second", ForceConflicts: true}}
	recreating := reconcile.Options{Apply: true, Recreate: true, TakeOwnership: true}
	type ways = []reconcile.Options
	for name, c := range map[string]struct {
		server   string
		creation reconcile.Options
		updates  ways
	}{
		"patched":                     {Newest, patch, ways{patch, apply, replace, recreating, forced}},
		"applied":                     {Newest, apply, ways{apply, serverSide}},
		"applied on the server":       {Newest, serverSide, ways{serverSide, rival, forced, patch}},
		"on the oldest server":        {Oldest, apply, ways{apply, replace}},
		"on the oldest server's side": {Oldest, serverSide, ways{serverSide}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := agreement{T: t, Cluster: SharedCluster(t, c.server)}
			a.namespace = prepare(t, a.Cluster)
			a.check("created", false, c.creation)
			for _, outcome := range a.run(a.Client, false, c.creation).Outcomes {
				if outcome.Err != nil {
					t.Errorf("creating %s failed: %v", outcome.Ref, outcome.Err)
				}
			}
			for i, options := range c.updates {
				a.check(fmt.Sprint("unchanged, way ", i), false, options)
				a.check(fmt.Sprint("edited, way ", i), true, options)
			}
		})
	}
}

// agreement compares a read-only preview with a dry-run preview, in one namespace.
type agreement struct {
	*testing.T
	Cluster
	namespace string
}

func (a agreement) run(s *store.Store, edited bool, options reconcile.Options) reconcile.Report {
	documents := Documents(a, objects(a.T, a.namespace, edited))
	for _, document := range documents {
		if document.Object.Namespace() == "" {
			document.Object.Set(a.namespace, "metadata", "namespace")
		}
	}
	options.ContinueOnError = true
	report, _ := reconcile.Run(a.Context(), s, reconcile.TargetsFromDocuments(documents), options) // Each outcome has its own failure.
	return report
}

// preview returns what becomes of each object, and the journal.
func (a agreement) preview(readOnly, edited bool, options reconcile.Options) (map[string]any, *journal.Journal) {
	log := &journal.Log{}
	report := a.run(a.Client.NewStore(store.Options{Mode: store.Preview, ReadOnly: readOnly, Journal: log}), edited, options)
	outcomes := map[string]any{}
	for _, outcome := range report.Outcomes {
		outcomes[outcome.Ref.String()] = describe(outcome)
	}
	return outcomes, journal.FromEntries(log.Entries())
}

// check compares the two previews. It tries again after a difference, because a controller may have written between
// them.
func (a agreement) check(step string, edited bool, options reconcile.Options) {
	var differences []string
	for range 3 {
		predicted, planned := a.preview(true, edited, options)
		answered, tried := a.preview(false, edited, options)
		differences = nil
		for name := range answered {
			if got, want := JSON(predicted[name]), JSON(answered[name]); got != want {
				differences = append(differences, fmt.Sprintf("%s:\n predicted %s\n  answered %s", name, got, want))
			}
		}
		if err := plan.New(planned).CheckPreview(tried); err != nil {
			differences = append(differences, err.Error())
		}
		if len(differences) == 0 {
			return
		}
	}
	a.Errorf("%s:\n%s", step, strings.Join(slices.Sorted(slices.Values(differences)), "\n"))
}

// describe returns a refusal's kind, or each field that changes with its new value.
func describe(outcome reconcile.ObjectOutcome) any {
	if outcome.Err != nil {
		// The server calls an unknown field in an apply its own error.
		if strings.Contains(outcome.Err.Error(), "field not declared in schema") || strings.Contains(outcome.Err.Error(), "unknown field") {
			return "unknown field"
		}
		return []any{cluster.StatusOfError(outcome.Err).Reason, servertext.IsImmutableFieldError(outcome.Err)}
	}
	c := outcome.Change
	if c == nil {
		return outcome.LeftoverFields
	}
	before, after := withoutAssigned(c.Before), withoutAssigned(c.After)
	fields := map[string]any{}
	for _, path := range object.DifferingPaths(before, after) {
		fields[path.String()] = after.Get(path...)
	}
	notes := slices.DeleteFunc(slices.Clone(c.Notes), func(note string) bool { return strings.HasPrefix(note, "if the server finds") })
	return []any{c.Action, fields, append([]string{}, notes...), outcome.LeftoverFields}
}

// withoutAssigned replaces the values that differ from one creation to the next.
func withoutAssigned(o object.Object) object.Object {
	if o == nil {
		return object.Object{}
	}
	text := JSON(o.Normalised())
	text = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|\b(127|198)\.\d+\.\d+\.\d+`).ReplaceAllString(text, "assigned")
	text = regexp.MustCompile(`([nN]odePort"):\d+`).ReplaceAllString(text, `$1:1`)
	decoded, _ := object.Decode([]byte(text))
	object.DropNulls(decoded)
	return decoded
}
