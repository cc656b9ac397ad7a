package module

import (
	"context"
	"errors"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

var resourceNameFilterPlugin = task.Plugin{
	Kind: task.Filter, Name: "k8s_config_resource_name",
	Summary:     "Give the name that append_hash gives a ConfigMap or Secret",
	Description: "Adds to `metadata.name` the same content hash as the `append_hash` option of the `k8s` module.",
	Examples: `- name: Show the name that a Deployment must mount
  ansible.builtin.debug:
    msg: "{{ settings | hawser.k8s.k8s_config_resource_name }}"
  vars:
    settings: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}
`,
	Returns: []task.ReturnValueDoc{{Name: "_value", Type: "str", When: "success", Description: "The name with its hash."}},
	New:     func() task.Runner { return &resourceNameFilter{} },
}

type resourceNameFilter struct{ definition map[string]any }

func (f *resourceNameFilter) Declare(s *option.Set) {
	s.MapVar(&f.definition, "_input", "The definition of a ConfigMap or Secret.").Required()
}

func (f *resourceNameFilter) Run(_ context.Context, t *task.Task) (task.Result, error) {
	o := object.Object(f.definition)
	if o.Name() == "" {
		return nil, errors.New("resource must have a metadata.name key to generate a resource name")
	}
	if o.Kind() != "ConfigMap" && o.Kind() != "Secret" {
		return nil, errors.New("only the name of a ConfigMap or a Secret has a hash; check the definition's kind")
	}
	manifest.AppendHashToName(o, t.Warn)
	return task.Result{"value": o.Name()}, nil
}
