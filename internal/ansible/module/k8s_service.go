package module

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/reconcile"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
)

var servicePlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_service", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary: "Create, update and delete a Service",
	Description: "A short form of `k8s` for one Service. The options win over a definition. " +
		"A `type`, `selector` or `ports` that neither gives is removed from the Service, so without `type` it becomes a ClusterIP.",
	Examples: `- name: Expose the web pods
  hawser.k8s.k8s_service:
    namespace: shop
    name: web
    selector: {app: web}
    ports:
      - {port: 80, targetPort: 8080}
`,
	Returns: []task.ReturnValueDoc{
		{Name: "result", Type: "dict", When: "success", Description: "The Service, or the server's answer to its deletion."},
		{Name: "method", Type: "str", When: "success", Description: "`create`, `update`, `apply`, `replace` or `delete`."},
	},
	New:     func() task.Runner { return &service{} },
	Phrases: attachedPhrases,
}

type service struct {
	auth ConnectionOptions
	definitionOptions
	options                             reconcile.Options
	state, name, namespace, serviceType string
	selector                            map[string]any
	ports                               []map[string]any
}

func (m *service) Declare(s *option.Set) {
	s.StringVar(&m.state, "state", "`present` creates or updates, and `absent` deletes.").Default("present").Choices("present", "absent")
	s.StringVar(&m.name, "name", "The Service's name.").Required()
	s.StringVar(&m.namespace, "namespace", "The Service's namespace.").Required()
	s.StringVar(&m.serviceType, "type", "How the Service is exposed.").Choices("NodePort", "ClusterIP", "LoadBalancer", "ExternalName")
	s.MapVar(&m.selector, "selector", "The labels of the pods that it leads to.")
	s.ListOfMapsVar(&m.ports, "ports", "Its `spec.ports`.")
	m.declare(s)
	s.Find("resource_definition").Description = "The rest of the Service, as a mapping or a string of YAML or JSON."
	s.BoolVar(&m.options.Apply, "apply", "Whether to apply as `kubectl apply` does.").Default(false)
	s.BoolVar(&m.options.Force, "force", "Whether to replace an existing Service whole.").Default(false)
	s.StringsVar(&m.options.MergeTypes, "merge_type",
		"The patch types to try, in order. By default a strategic merge, then a JSON merge; `json` means `merge`.").
		Choices("json", "merge", "strategic-merge")
	m.auth.Declare(s)
	s.MutuallyExclusive("merge_type", "apply")
}

func (m *service) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	document, err := m.document(ctx, t)
	if err != nil {
		return nil, err
	}
	client, err := m.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(m.options.MergeTypes, "json"); i >= 0 {
		m.options.MergeTypes[i] = "merge"
	}
	m.options.State = reconcile.DesiredState(m.state)
	m.options.Warn = t.Warn
	report, err := reconcile.Run(ctx, client, []reconcile.Target{{Document: document}}, m.options)
	if len(report.Outcomes) == 0 {
		return nil, err
	}
	result := outcomeResult(t, report.Outcomes[0])
	delete(result, "error")
	t.AddSingleDiff(result)
	return result, err
}

func (m *service) document(ctx context.Context, t *task.Task) (manifest.Document, error) {
	documents, err := m.load(ctx, t)
	document := append(documents, manifest.Document{Object: object.Object{}})[0]
	o := document.Object
	switch {
	case err != nil:
		return document, err
	case m.name == "" || m.namespace == "":
		return document, errors.New("name and namespace must not be empty")
	case len(documents) > 1 || o.Kind() != "" && o.Kind() != "Service":
		return document, fmt.Errorf("%s must be one Service; use the k8s module for anything else", document.Source.Name)
	}
	o["apiVersion"] = "v1"
	o["kind"] = "Service"
	o.Set(m.name, "metadata", "name")
	o.Set(m.namespace, "metadata", "namespace")
	if m.serviceType != "" {
		o.Set(m.serviceType, "spec", "type")
	}
	for key, value := range m.selector {
		o.Set(value, "spec", "selector", key)
	}
	if m.ports != nil {
		ports := make([]any, len(m.ports))
		for i, port := range m.ports {
			ports[i] = port
		}
		o.Set(ports, "spec", "ports")
	}
	for _, field := range []string{"type", "selector", "ports"} {
		if o.Get("spec", field) == nil && !t.Options.WasGiven(field) {
			o.Set(nil, "spec", field)
		}
	}
	return document, nil
}
