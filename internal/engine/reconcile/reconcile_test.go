package reconcile_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/model/advice"
	"github.com/hawser-k8s/hawser/internal/store"
)

func run(l *K8sFixture, s *store.Store, options reconcile.Options, manifests ...string) (reconcile.Report, error) {
	documents := Documents(l.T, "["+strings.Join(manifests, ", ")+"]")
	for _, document := range documents {
		if document.Object.Namespace() == "" {
			document.Object.Set(l.NS, "metadata", "namespace")
		}
	}
	return reconcile.Run(l.T.Context(), s, reconcile.TargetsFromDocuments(documents), options)
}

const (
	first    = "{kind: ConfigMap, metadata: {name: first}}"
	last     = "{kind: ConfigMap, metadata: {name: last}}"
	badName  = "{kind: ConfigMap, metadata: {name: Bad_}}"
	misspelt = "{kind: ConfigMap, metadata: {name: misspelt}, dta: {}}"
	neverRun = "{kind: Pod, metadata: {name: p}, spec: {containers: [{name: main, image: a}]}}"
)

func TestWhatAFailureDoesToTheOtherObjects(t *testing.T) {
	t.Parallel()
	inTurn, together := &wait.Options{Timeout: 50 * time.Millisecond}, &wait.Options{Timeout: 50 * time.Millisecond, Together: true}
	for name, c := range map[string]struct {
		options reconcile.Options
		middle  string
		written []string
		fails   bool
	}{
		"a rejection stops the objects after it": {reconcile.Options{}, badName, []string{"first"}, true},
		"with ContinueOnError they are written":  {reconcile.Options{ContinueOnError: true}, badName, []string{"first", "last"}, false},
		"a strict validation error still stops them": {
			reconcile.Options{ContinueOnError: true, FieldValidation: "Strict"}, misspelt, []string{"first"}, true,
		},
		"a preflight writes nothing":          {reconcile.Options{Preflight: true}, badName, []string{}, true},
		"a preflight ignores ContinueOnError": {reconcile.Options{Preflight: true, ContinueOnError: true}, badName, []string{}, true},
		"a mistake that needs no server is found before any write": {
			reconcile.Options{}, "{kind: ConfigMap, metadata: {name: a}, data: {port: 80}}", []string{}, true,
		},
		"so is a missing kind":                      {reconcile.Options{}, "{metadata: {name: a}}", []string{}, true},
		"a failed wait stops the objects after it":  {reconcile.Options{Wait: inTurn}, neverRun, []string{"first"}, true},
		"a wait for all objects follows all writes": {reconcile.Options{Wait: together}, neverRun, []string{"first", "last"}, true},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			_, err := run(l, l.Client, c.options, first, c.middle, last)
			Equal(t, "failed", err != nil, c.fails)
			Equal(t, "written", l.LiveNames("ConfigMap"), c.written)
		})
	}
}

func TestAnErrorNamesTheFix(t *testing.T) {
	t.Parallel()
	const frozen = "{kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {k: old}}"
	changed := strings.Replace(frozen, "old", "new", 1)
	for name, c := range map[string]struct {
		syntax         advice.OptionSyntax
		manifest, want string
	}{
		"an immutable field, in a playbook":       {advice.ModuleOptions, changed, "; set recreate: true to delete and create it"},
		"an immutable field, on the command line": {advice.CommandFlags, changed, "; pass --recreate to delete and create it"},
		"a missing namespace": {
			advice.ModuleOptions, "{kind: Secret, metadata: {name: a, namespace: none}}", "create the namespace first",
		},
		"an old resourceVersion": {
			advice.ModuleOptions, `{kind: ConfigMap, metadata: {name: frozen, resourceVersion: "1", labels: {a: b}}}`, "is a precondition",
		},
		"a boolean in place of a string": {
			advice.ModuleOptions, "{kind: Secret, metadata: {name: a, labels: {a: true}}}", "put it in quotes",
		},
		"a missing kind, in a playbook": {advice.ModuleOptions, "{metadata: {name: a}}", "or set the kind option"},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Apply(t, l.NS, frozen)
			s := Connect(t, l.Kubeconfig)
			s.Advice = c.syntax
			_, err := run(l, s, reconcile.Options{}, c.manifest)
			Contains(t, err, "test.yaml:1", c.want)
		})
	}
}

func TestWhatCountsAsAChange(t *testing.T) {
	t.Parallel()
	absent := reconcile.Options{State: reconcile.Absent}
	for name, c := range map[string]struct {
		options   reconcile.Options
		manifests []string
		want      int
	}{
		"an object that matches":                  {reconcile.Options{}, []string{first}, 0},
		"a new object":                            {reconcile.Options{}, []string{first, last}, 1},
		"a missing object with the state patched": {reconcile.Options{State: reconcile.Patched}, []string{last}, 0},
		"a generated name is always new":          {reconcile.Options{}, []string{"{kind: ConfigMap, metadata: {generateName: first}}"}, 1},
		"a deletion":                              {absent, []string{first}, 1},
		"the deletion of a missing object":        {absent, []string{last}, 0},
		"the same deletion twice":                 {absent, []string{first, first}, 1},
		"a deletion without a name":               {absent, []string{"{kind: ConfigMap, metadata: {}}"}, 0},
		"a deletion of a kind that is not served": {absent, []string{"{apiVersion: none.example.com/v1, kind: A, metadata: {name: a}}"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			l := NewK8sFixture(t)
			l.Apply(t, l.NS, first)
			for _, s := range []*store.Store{l.Client.NewStore(store.Options{Mode: store.Preview}), l.Client} {
				report, err := run(l, s, c.options, c.manifests...)
				Must(t, err)
				Equal(t, "changes", []any{len(report.Changes()), report.MayChange()}, []any{c.want, c.want > 0})
			}
		})
	}
}
