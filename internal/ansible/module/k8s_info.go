package module

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
)

var infoPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_info", Group: "k8s", Access: run.ReadsObjects,
	Summary: "Read Kubernetes objects",
	Description: "Returns one object by name, or all that match. Long lists are read in pages.\n\n" +
		"With `wait`, it first waits for a match, then for each match to be ready. " +
		"If nothing matches in time, it succeeds with a warning and no objects, unless `wait_for` is given.",
	Examples: `- name: List the pods of an application
  hawser.k8s.k8s_info:
    kind: Pod
    namespace: shop
    label_selectors: [app=web]
  register: pods

- name: Wait for a rollout
  hawser.k8s.k8s_info:
    kind: Deployment
    namespace: shop
    name: web
    wait: true
`,
	Returns: []task.ReturnValueDoc{
		{Name: "resources", Type: "list", When: "success", Description: "The objects."},
		{Name: "api_found", Type: "bool", When: "success", Description: "Whether the cluster serves the kind."},
	},
	New:     func() task.Runner { return &info{} },
	Phrases: readPhrases,
}

type info struct {
	auth ConnectionOptions
	identityOptions
	waitOptions
	labelSelectors, fieldSelectors, hiddenFields []string
	metadataOnly                                 bool
}

func (m *info) Declare(s *option.Set) {
	m.identityOptions.declare(s).Required()
	s.StringsVar(&m.labelSelectors, "label_selectors", "Label selectors that must all match. Ignored with `name`.").Default([]any{})
	s.StringsVar(&m.fieldSelectors, "field_selectors", "Field selectors that must all match. Ignored with `name`.").Default([]any{})
	s.BoolVar(&m.metadataOnly, "metadata_only",
		"Whether to return only metadata, as objects of kind `PartialObjectMetadata`.").Default(false)
	declareHiddenFields(s, &m.hiddenFields)
	m.waitOptions.declare(s)
	m.declareWaitFor(s)
	m.auth.Declare(s)
}

func (m *info) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if err := t.DisplaySettings.Configure(m.hiddenFields, false); err != nil {
		return nil, fmt.Errorf("hidden_fields: %w", err)
	}
	if err := m.parseWaitFor(); err != nil {
		return nil, err
	}
	client, err := m.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	resources, err := m.find(ctx, t, client, func(o object.Object) json.RawMessage {
		encoded, _ := json.Marshal(t.DisplaySettings.WithoutHiddenFields(o)) // The object was decoded from JSON, so this cannot fail.
		return encoded
	})
	if cluster.IsNotServed(err) && (m.field == nil || t.SeesPreviewedWrites()) {
		message := fmt.Sprintf("Failed to find API for resource with apiVersion %q and kind %q", m.apiVersion, m.kind)
		return task.Result{"resources": []any{}, "api_found": false, "msg": message}, nil
	} else if err != nil {
		return nil, err
	}
	return task.Result{"resources": resources, "api_found": true}, nil
}

func (m *info) find(
	ctx context.Context, t *task.Task, client *store.Store, encode func(object.Object) json.RawMessage,
) ([]json.RawMessage, error) {
	resource, err := client.Resolve(ctx, m.apiVersion, m.kind)
	if err != nil {
		return nil, err
	}
	query := cluster.Query{
		Namespace:     m.namespace,
		Name:          m.name,
		LabelSelector: joinSelectors(m.labelSelectors),
		FieldSelector: joinSelectors(m.fieldSelectors),
	}
	if lacksNamespace(t, resource, query) {
		if m.field != nil {
			return nil, errors.New("wait_for needs the object's namespace")
		}
		return []json.RawMessage{}, nil
	}
	if !m.enabled && m.name == "" && !m.metadataOnly && len(m.hiddenFields) == 0 {
		resources, err := client.ListJSON(ctx, resource, query)
		return resources, readError(resource, query, err)
	}
	if !m.enabled {
		query.MetadataOnly = m.metadataOnly
		resources, err := store.FindAndConvert(ctx, client, resource, query, encode)
		return resources, readError(resource, query, err)
	}
	waiter := m.settings().WaiterFor(client, nil)
	start := time.Now()
	found, err := waiter.UntilFound(ctx, resource, query)
	if err != nil {
		return nil, readError(resource, query, err)
	}
	switch {
	case len(found) > 0:
	case m.field != nil && !t.SeesPreviewedWrites():
		return nil, fmt.Errorf("no %s matched within %d seconds, so wait_for was not met", resource.RefTo(m.namespace, m.name), m.timeout)
	case t.SeesPreviewedWrites():
		t.Warnf("no %s matches yet; a preview does not wait, and cannot know what a controller will make",
			resource.RefTo(m.namespace, m.name))
	default:
		t.Warnf("no %s matched within %d seconds; the task succeeds all the same", resource.RefTo(m.namespace, m.name), m.timeout)
	}
	resources := make([]json.RawMessage, len(found))
	for i, o := range found {
		if o, err = waiter.UntilReady(ctx, resource, o); err != nil {
			// Playbooks match the opening words, which are those of kubernetes.core.
			return nil, fmt.Errorf("Failed to gather information about %s(s) even after waiting for %d seconds: %s: %w",
				resource.Kind, int(time.Since(start).Seconds()), o.Ref(), err)
		}
		if m.metadataOnly {
			o = o.MetadataOnly()
		}
		resources[i] = encode(o)
	}
	return resources, nil
}

// lacksNamespace reports whether a query names an object of a namespaced kind without a namespace, and warns if so.
func lacksNamespace(t *task.Task, resource object.Resource, query cluster.Query) bool {
	lacks := resource.Namespaced && query.Name != "" && query.Namespace == ""
	if lacks {
		t.Warnf("%s %s was not looked for: it is a namespaced kind and no namespace was given", resource.Kind, query.Name)
	}
	return lacks
}

func readError(resource object.Resource, query cluster.Query, err error) error {
	if err == nil || cluster.IsNotServed(err) {
		return err
	}
	failure := &store.ReadError{Ref: resource.RefTo(query.Namespace, query.Name), Err: err}
	if query.Name == "" {
		failure.Plural = resource.Plural
	}
	return failure
}
