package converge_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hawser-k8s/hawser/internal/cluster"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/converge"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// The seed is fixed, so that CI is repeatable; -rapid.seed and -rapid.checks explore further.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

type generator = *rapid.Generator[any]

func oneOf(values ...any) generator {
	return rapid.Custom(func(t *rapid.T) any { return object.CopyValue(rapid.SampledFrom(values).Draw(t, "value")) })
}

// fields generates a mapping in which each optional field is left out, is null or has a generated value.
func fields(always map[string]any, optional map[string]generator) generator {
	return rapid.Custom(func(t *rapid.T) any {
		drawn := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(always)) {
			if drawn[key] = always[key]; isGenerator(always[key]) {
				drawn[key] = always[key].(generator).Draw(t, key)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(optional)) {
			switch rapid.IntRange(0, 5).Draw(t, "has "+key) {
			case 0, 1:
			case 2:
				drawn[key] = nil
			default:
				drawn[key] = optional[key].Draw(t, key)
			}
		}
		_ = rapid.Bool().Draw(t, "filler") // rapid refuses a generator that draws nothing.
		return object.CopyValue(drawn)
	})
}

func isGenerator(value any) bool { _, ok := value.(generator); return ok }

// some generates a list of at least that many of the items, in any order.
func some(least int, items ...generator) generator {
	return rapid.Custom(func(t *rapid.T) any {
		list := []any{}
		for _, item := range rapid.Permutation(items).Draw(t, "order")[:rapid.IntRange(least, len(items)).Draw(t, "count")] {
			list = append(list, item.Draw(t, "item"))
		}
		return list
	})
}

func kinds(namespace string) map[string]generator {
	type m = map[string]any
	type g = map[string]generator
	word := oneOf("one", "two", "")
	words := fields(nil, g{"a": word, "b": word, "c": word})
	metadata := fields(nil, g{"labels": words, "annotations": words})
	named := func(name string) generator { return fields(m{"name": name}, g{"value": word}) }
	port := func(key, name string, number int64, protocol string) generator {
		return fields(m{"name": name, key: number, "protocol": protocol}, nil)
	}
	container := func(name string) generator {
		return fields(m{"name": name, "image": oneOf("lab.test/a:1", "lab.test/a:2")}, g{
			"env":  some(0, named("A"), named("B"), named("C")),
			"args": oneOf([]any{}, []any{"x"}, []any{"x", "y"}),
			"ports": some(0, port("containerPort", "t", 53, "TCP"),
				port("containerPort", "u", 53, "UDP"), port("containerPort", "w", 80, "TCP")),
			"resources": fields(nil,
				g{"limits": fields(nil, g{"cpu": oneOf(0.5, "500m", int64(1)), "memory": oneOf("1Gi", "1024Mi")})}),
			"livenessProbe": fields(m{"tcpSocket": m{"port": int64(80)}}, g{"periodSeconds": oneOf(int64(10), int64(20))}),
		})
	}
	anything := oneOf("x", int64(1), 1.5, true, m{}, m{"a": "x"},
		m{"a": nil, "b": m{"c": int64(1)}}, []any{}, []any{m{"a": nil, "b": "x"}, "y"})
	return g{
		"ConfigMap": fields(m{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, g{"data": words}),
		"Secret": fields(m{"apiVersion": "v1", "kind": "Secret", "metadata": metadata},
			g{"stringData": words, "data": fields(nil, g{"a": oneOf("eA=="), "d": oneOf("eA==", "eQ==")})}),
		"Service": fields(m{"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": fields(
			m{
				"clusterIP": "None", "selector": fields(m{"app": "web"}, g{"a": word}),
				"ports": some(1, port("port", "t", 53, "TCP"), port("port", "u", 53, "UDP"), port("port", "w", 80, "TCP")),
			},
			g{"publishNotReadyAddresses": oneOf(true, false)},
		)}, nil),
		// A PodTemplate has a workload's structure, and no controller that writes to it meanwhile.
		"PodTemplate": fields(m{"apiVersion": "v1", "kind": "PodTemplate", "metadata": metadata, "template": fields(m{"spec": fields(
			m{"containers": some(1, container("a"), container("b"))},
			g{
				"nodeSelector": words, "tolerations": some(0, fields(m{"key": "k"}, g{"value": word})),
				"volumes": some(0, fields(m{"name": "v", "emptyDir": fields(nil, g{"medium": oneOf("Memory")})}, nil)),
			},
		)}, g{"metadata": metadata})}, nil),
		"Gadget": fields(m{"apiVersion": namespace + ".example.com/v1", "kind": "Gadget", "metadata": metadata}, g{"spec": fields(nil, g{
			"when": word, "note": word, "part": fields(nil, g{"mode": word, "name": word}),
			"free": fields(nil, g{"a": anything, "b": anything}),
		})}),
	}
}

var propertyModes = []reconcile.Options{
	{},
	{MergeTypes: []string{"merge"}},
	{Apply: true},
	{Apply: true, TakeOwnership: true},
	{Force: true},
	{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: "one", ForceConflicts: true}},
	{Apply: true, ServerSide: &converge.ServerSideOptions{FieldManager: "two"}},
	{State: reconcile.Patched},
	{State: reconcile.Absent},
}

// Over random objects, edits and modes: check mode writes nothing and predicts the run, changed is
// true exactly when the object changed, and a second run changes nothing.
func TestProperties(t *testing.T) {
	if testing.Short() {
		t.Skip("makes thousands of requests; make test runs it")
	}
	t.Parallel()
	for _, kind := range slices.Sorted(maps.Keys(kinds(""))) {
		t.Run(kind, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Run("definition: %s", GadgetCRD(
				`{type: object, properties: {when: {type: string, nullable: true, default: soon}, note: {type: string}, free: `+
					FreeFormSchema+`,
  part: {type: object, properties: {name: {type: string}, mode: {type: string, default: strict}}}}}`))
			definitions, objects := kinds(l.NS)[kind], 0
			rapid.Check(t, func(t *rapid.T) {
				objects++
				for range rapid.IntRange(1, 5).Draw(t, "edits") {
					definition := object.Object(definitions.Draw(t, "definition").(map[string]any))
					definition.Set(fmt.Sprint("o", objects), "metadata", "name")
					definition.Set(l.NS, "metadata", "namespace")
					checkProperties(t, l, definition, propertyModes[rapid.IntRange(0, len(propertyModes)-1).Draw(t, "mode")])
				}
			})
		})
	}
}

func checkProperties(t *rapid.T, l *K8sFixture, definition object.Object, options reconcile.Options) {
	t.Logf("%s\n%s", JSON(options), JSON(definition))
	run := func(dryRun bool) ([]change.Change, object.Object, error) {
		s := l.Client
		if dryRun {
			s = s.NewStore(store.Options{Mode: store.Preview})
		}
		report, failure := reconcile.Run(context.Background(), s,
			[]reconcile.Target{{Document: manifest.Document{Object: definition.Copy()}}}, options)
		live, err := l.Client.ReadAll(context.Background(), []object.Ref{definition.Ref()})
		Must(t, err)
		return change.DisplaySettings{Redactor: &redact.Redactor{}, ShowSecrets: true}.MaskAndDiffAll(report.Changes()), live[0], failure
	}
	before, err := l.Client.ReadAll(context.Background(), []object.Ref{definition.Ref()})
	Must(t, err)

	predicted, live, predictedFailure := run(true)
	Equal(t, "the object after check mode", live, before[0])
	changes, after, failure := run(false)
	Equal(t, "the prediction", predicted, changes)
	if failure != nil || predictedFailure != nil {
		// The definitions are valid, so only a conflict of server-side apply may make the run fail.
		Equal(t, fmt.Sprint("a server-side apply, of ", failure), options.ServerSide != nil, true)
		Equal(t, "the predicted refusal", cluster.StatusOfError(predictedFailure).Reason, cluster.StatusOfError(failure).Reason)
		Equal(t, "the object after a failure", after, before[0])
		return
	}
	if len(changes) == 0 {
		Equal(t, "an object that is said to be unchanged", object.Fingerprint(after), object.Fingerprint(before[0]))
	} else if after.ResourceVersion() == before[0].ResourceVersion() {
		t.Errorf("a change was reported, and nothing was written: %s", JSON(changes))
	}

	again, last, failure := run(false)
	Must(t, failure)
	Equal(t, "the changes of a second run", again, []change.Change{})
	Equal(t, "the object after a second run", object.Fingerprint(last), object.Fingerprint(after))
}
