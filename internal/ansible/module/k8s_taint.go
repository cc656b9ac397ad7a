package module

import (
	"context"
	"fmt"
	"net/http"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/node"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
)

var taintPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_taint", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary:     "Taint a node, or remove its taints",
	Description: "A taint is identified by its key and effect. Taints that others add at the same time are kept.",
	Examples: `- name: Keep a node for the database
  hawser.k8s.k8s_taint:
    name: worker-3
    taints:
      - {key: dedicated, value: database, effect: NoSchedule}

- name: Remove that key, whatever its effect
  hawser.k8s.k8s_taint:
    name: worker-3
    state: absent
    taints:
      - key: dedicated
`,
	Returns: []task.ReturnValueDoc{
		{
			Name: "result",
			Type: "dict",
			When: "success",
			Description: "The node, with its field names in snake case, such as `spec.taints[0].time_added`. " +
				"Empty after taints were removed.",
		},
	},
	New:     func() task.Runner { return &taint{} },
	Phrases: NodeErrorPhrases,
}

type taint struct {
	auth        ConnectionOptions
	name, state string
	taints      []node.Taint
	replace     bool
}

func (m *taint) Declare(s *option.Set) {
	s.StringVar(&m.name, "name", "The node's name.").Required()
	s.StringVar(&m.state, "state", "Whether the node should have the taints.").Default("present").Choices("present", "absent")
	option.ListVar(s, &m.taints, "taints", "The taints.", func(s *option.Set, t *node.Taint) {
		s.StringVar(&t.Key, "key", "The taint's key.")
		s.StringVar(&t.Value, "value", "Its value. Ignored with `state: absent`.")
		s.StringVar(&t.Effect, "effect", "Its effect. With `state: absent`, leave it out to mean every effect.").
			Choices("NoSchedule", "NoExecute", "PreferNoSchedule")
	}).Required()
	s.BoolVar(&m.replace, "replace", "With `state: present`, whether to remove every other taint.").Default(false)
	m.auth.Declare(s)
}

func (m *taint) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	for i, taint := range m.taints {
		if taint.Key == "" {
			return nil, fmt.Errorf("taint %d for node %s has no key", i+1, m.name)
		} else if taint.Effect == "" && m.state == "present" {
			err := fmt.Errorf("the taint %s for node %s has no effect; give NoSchedule, NoExecute or PreferNoSchedule",
				taint.Key, m.name)
			invalid := task.HTTPError{Code: http.StatusUnprocessableEntity, Reason: "Invalid"} // kubernetes.core lets the server find this.
			return nil, &phrasedError{err, "Failed to patch node due to: effect: Required value: " + invalid.String()}
		}
	}
	editor, err := m.auth.editor(ctx, t, "v1", "Node")
	if err != nil {
		return nil, err
	}
	editFunc := node.AddTaints(m.taints, m.replace)
	if m.state == "absent" {
		editFunc = node.RemoveTaints(m.taints)
	}
	edited, err := editor.EditNamed(ctx, "", m.name, editFunc)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("Node '%s' has not been found.", m.name) // Playbooks match this message of kubernetes.core.
	}
	result := task.Result{"changed": edited.Change != nil, "result": object.Object{}}
	if err == nil && (m.state == "present" || edited.Change == nil) {
		result["result"] = snakeCase(map[string]any(edited.Object), reflect.TypeFor[corev1.Node]())
	}
	t.AddSingleDiff(result)
	return result, err
}
