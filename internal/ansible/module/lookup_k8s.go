package module

import (
	"context"
	"errors"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
)

var k8sLookupPlugin = task.Plugin{
	Kind: task.Lookup, Name: "k8s", Access: run.ReadsObjects,
	Summary: "Read Kubernetes objects in a template",
	Description: "`query` always gives a flat list of objects, each with `kind` and `apiVersion`. " +
		"Bare `lookup` gives the object for one match, however it was selected, and a list otherwise. No match is `[]`.\n\n" +
		"An API that is not served is an error, so `lookup(..., errors='ignore')` gives a value that is not iterable.",
	Examples: `- name: Count the pods of an application
  ansible.builtin.debug:
    msg: "{{ query('hawser.k8s.k8s', kind='Pod', namespace='shop', label_selector='app=web') | length }}"

- name: Show the server's version
  ansible.builtin.debug:
    msg: "{{ lookup('hawser.k8s.k8s', cluster_info='version').kubernetes.gitVersion }}"
`,
	Returns: []task.ReturnValueDoc{{Name: "_list", Type: "list", When: "success", Description: "The objects."}},
	New:     func() task.Runner { return &k8sLookup{} },
	Phrases: k8sLookupPhrases,
}

type k8sLookup struct {
	auth ConnectionOptions
	identityOptions
	definitionOptions
	labelSelector, fieldSelector []string
	clusterInfo                  string
}

func (l *k8sLookup) Declare(s *option.Set) {
	s.StringVar(&l.apiVersion, "api_version", "The API version. With `v1`, the core group is tried first and then every group at `v1`.").
		Default("v1")
	s.StringVar(&l.kind, "kind", "The kind, or its plural, singular or short name. Needed unless a definition or `cluster_info` is given.")
	s.StringVar(&l.name, "resource_name", "The name of the one object to read.")
	s.StringVar(&l.namespace, "namespace", "The namespace. Without it, a list covers all of them.")
	s.StringsVar(&l.labelSelector, "label_selector", "A label selector. Ignored with `resource_name`.")
	s.StringsVar(&l.fieldSelector, "field_selector", "A field selector. Ignored with `resource_name`.")
	s.RawVar(&l.inline, "resource_definition", "Definitions whose live objects to read.")
	s.InputPathVar(&l.src, "src", "A manifest file on the controller whose live objects to read.")
	s.StringVar(&l.clusterInfo, "cluster_info", "Gives, in place of objects, the server's `version` or the names of its `api_groups`.").
		Choices("version", "api_groups")
	l.auth.Declare(s)
}

func (l *k8sLookup) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	documents, err := l.load(ctx, t)
	if err != nil {
		return nil, err
	}
	client, err := l.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	if l.clusterInfo != "" {
		return l.aboutCluster(ctx, client)
	}
	if len(documents) == 0 {
		documents = []manifest.Document{{Object: object.Object{}}}
	}
	objects := []object.Object{}
	for _, document := range documents {
		l.fill(document.Object, false)
		found, err := l.find(ctx, t, client, document.Object.Ref())
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return task.Result{"value": objects}, nil
}

func (l *k8sLookup) find(ctx context.Context, t *task.Task, client *store.Store, ref object.Ref) ([]object.Object, error) {
	if ref.Kind == "" {
		err := errors.New("no Kind specified; give kind, or a definition in resource_definition or src")
		return nil, &phrasedError{err, "Error: no Kind specified."}
	}
	resource, err := client.Resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return nil, err
	}
	query := cluster.Query{
		Namespace:     ref.Namespace,
		Name:          ref.Name,
		LabelSelector: joinSelectors(l.labelSelector),
		FieldSelector: joinSelectors(l.fieldSelector),
	}
	if lacksNamespace(t, resource, query) {
		return nil, nil
	}
	found, err := client.Find(ctx, resource, query)
	return found, readError(resource, query, err)
}

func (l *k8sLookup) aboutCluster(ctx context.Context, client *store.Store) (task.Result, error) {
	if l.clusterInfo == "version" {
		server, err := client.ServerVersion(ctx)
		return task.Result{"value": []any{map[string]any{"kubernetes": server}}}, err
	}
	catalog, err := client.DiscoverAPIs(ctx)
	if err != nil {
		return nil, fmt.Errorf("cluster_info: %w", err)
	}
	return task.Result{"value": []any{catalog.Groups}}, nil
}
