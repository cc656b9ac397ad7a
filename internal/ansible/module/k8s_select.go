package module

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/store"
)

// entry is one element of a k8s task's results. It covers count targets, starting at index first.
type entry struct {
	first, count int
	bySelector   bool   // a delete by selector, whose result is a list
	filtered     string // the message for a definition that label_selectors excluded
}

// documents returns the task's definitions, with missing fields filled in from the options. A task without a definition
// describes one object by its options alone.
func (m *k8s) documents(ctx context.Context, t *task.Task) ([]manifest.Document, error) {
	documents, err := m.load(ctx, t)
	if err != nil {
		return nil, err
	}
	if m.isEmpty() && m.src == "" && m.template == nil {
		if m.kind == "" && (t.Options.WasGiven("resource_definition") || t.Options.WasGiven("src")) {
			return nil, nil
		} else if m.kind == "" {
			return nil, errNoKind
		}
		documents = []manifest.Document{{Object: object.Object{}}}
	}
	for _, document := range documents {
		o := document.Object
		m.fill(o, m.options.State == reconcile.Absent)
		if m.generateName != "" && o.Name() == "" && o.String("metadata", "generateName") == "" && m.options.State == reconcile.Present {
			o.Set(m.generateName, "metadata", "generateName")
		}
		if kind := canonicalKind(o.Kind()); m.appendHash && (kind == "ConfigMap" || kind == "Secret") &&
			o.Name()+o.String("metadata", "generateName") != "" {
			o["kind"] = kind
			manifest.AppendHashToName(o, t.Warn)
		}
	}
	return documents, nil
}

// canonicalKind returns "ConfigMap" or "Secret" for their plural and short names. append_hash needs that, because the
// hash includes the kind.
func canonicalKind(kind string) string {
	switch kind {
	case "cm", "configmap", "configmaps":
		return "ConfigMap"
	case "secret", "secrets":
		return "Secret"
	}
	return kind
}

func (m *k8s) selectTargets(
	ctx context.Context, t *task.Task, client *store.Store, documents []manifest.Document,
) ([]entry, []reconcile.Target, error) {
	if m.options.State == reconcile.Absent {
		return m.selectForDeletion(ctx, t, client, documents)
	}
	matches, err := manifest.LabelMatcher(joinSelectors(m.labelSelectors))
	if err != nil {
		return nil, nil, fmt.Errorf("label_selectors: %w", err)
	}
	var entries []entry
	var targets []reconcile.Target
	for _, document := range documents {
		o := document.Object
		if !matches(o) {
			entries = append(entries, entry{filtered: fmt.Sprintf("resource 'kind=%s,name=%s,namespace=%s' filtered by label_selectors.",
				o.Kind(), o.Name(), o.Namespace())})
			continue
		}
		if m.options.Apply && o.Name() == "" {
			o.Delete("metadata", "generateName") // An apply needs a fixed name.
		}
		entries = append(entries, entry{first: len(targets), count: 1})
		targets = append(targets, reconcile.Target{Document: document})
	}
	return entries, targets, nil
}

func (m *k8s) selectForDeletion(
	ctx context.Context, t *task.Task, client *store.Store, documents []manifest.Document,
) ([]entry, []reconcile.Target, error) {
	all := m.deleteAll && !slices.ContainsFunc([]string{"name", "resource_definition", "src", "template"}, t.Options.WasGiven)
	var entries []entry
	var targets []reconcile.Target
	for _, document := range documents {
		if document.Object.Name() != "" || document.Object.Kind() == "" || !all && !t.Options.WasGiven("label_selectors") {
			entries = append(entries, entry{first: len(targets), count: 1})
			targets = append(targets, reconcile.Target{Document: document})
			continue
		}
		found, err := m.search(ctx, t, client, document.Object, all)
		if err != nil {
			return nil, nil, err
		}
		if !all {
			entries = append(entries, entry{first: len(targets), count: len(found), bySelector: true})
		}
		for _, live := range found {
			if all {
				entries = append(entries, entry{first: len(targets), count: 1})
			}
			targets = append(targets, reconcile.TargetFromLive(live))
		}
	}
	return entries, targets, nil
}

// search finds the objects that a definition without a name deletes. If an option is given but empty, as happens with
// an unset variable, nothing is found, so that a mistake cannot widen a delete.
func (m *k8s) search(ctx context.Context, t *task.Task, client *store.Store, o object.Object, all bool) ([]object.Object, error) {
	_, named := o.Lookup("metadata", "name")
	blank := func(selector string) bool { return strings.TrimSpace(selector) == "" }
	for option, empty := range map[string]bool{
		"name":       named || t.Options.WasGiven("name"),
		"definition": t.Options.WasGiven("resource_definition") && m.isEmpty(),
		"src":        t.Options.WasGiven("src") && m.src == "",
		"label_selectors": t.Options.WasGiven("label_selectors") &&
			(len(m.labelSelectors) == 0 || slices.ContainsFunc(m.labelSelectors, blank)),
	} {
		if empty {
			t.Warnf("no %s was deleted, because %s is empty", o.Kind(), option)
			return nil, nil
		}
	}
	resource, err := client.Resolve(ctx, o.APIVersion(), o.Kind())
	if err == nil && all && resource.Namespaced && o.Namespace() == "" {
		t.Warnf("no %s was deleted, because delete_all needs a namespace", resource.Kind)
		return nil, nil
	}
	var found []object.Object
	if err == nil {
		query := cluster.Query{Namespace: o.Namespace(), LabelSelector: joinSelectors(m.labelSelectors)}
		found, err = client.Find(ctx, resource, query)
		err = readError(resource, query, err)
	}
	if cluster.IsNotServed(err) {
		return nil, client.ConfirmNotServed(ctx, o.APIVersion(), o.Kind())
	}
	return found, err
}

func joinSelectors(selectors []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(selectors), func(s string) bool { return strings.TrimSpace(s) == "" }), ",")
}
