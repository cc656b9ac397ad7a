package module

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/engine/workload"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
)

var restartPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_restart", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary: "Restart the pods of Deployments, StatefulSets and DaemonSets",
	Description: "Starts a rollout, as `kubectl rollout restart` does. Every run is a change, so it suits a handler. " +
		"With `wait`, several objects are restarted one after the other, and a failure spares the rest.",
	Examples: `- name: Restart the web pods, and wait for the new ones
  hawser.k8s.k8s_restart:
    kind: Deployment
    namespace: shop
    name: web
    wait: true
`,
	Returns: []task.ReturnValueDoc{
		{Name: "resources", Type: "list", When: "always", Description: "The objects that were restarted."},
		{Name: "duration", Type: "int", When: "after a wait", Description: "The seconds that it all took."},
	},
	New: func() task.Runner { return &restart{} },
}

type restart struct {
	auth ConnectionOptions
	identityOptions
	waitOptions
	labelSelectors []string
}

func (m *restart) Declare(s *option.Set) {
	m.identityOptions.declare(s).Default("Deployment")
	s.Find("namespace").Required()
	s.StringsVar(&m.labelSelectors, "label_selectors", "Label selectors that must all match, in place of `name`.")
	m.waitOptions.declare(s)
	m.auth.Declare(s)
	s.MutuallyExclusive("name", "label_selectors")
}

func (m *restart) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	query := cluster.Query{Namespace: m.namespace, Name: m.name, LabelSelector: joinSelectors(m.labelSelectors)}
	if query.Namespace == "" || query.Name+query.LabelSelector == "" {
		return nil, errors.New("namespace, and one of name and label_selectors, are required and must not be empty")
	}
	editor, err := m.auth.editor(ctx, t, m.apiVersion, m.kind)
	if err != nil {
		return nil, err
	}
	if !workload.CanRestart(editor.Resource) {
		return nil, fmt.Errorf("a %s cannot be restarted; kind must be Deployment, StatefulSet or DaemonSet", editor.Resource.Kind)
	}
	found, err := getOrList(ctx, editor.Store, editor.Resource, query)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		t.Warnf("nothing was restarted: no %s in %s matches %s", editor.Resource.Kind, m.namespace, query.LabelSelector)
	}
	start := time.Now()
	restarted := []object.Object{}
	for _, live := range found {
		var edited edit.Result
		if edited, err = m.restart(ctx, t, editor, live); edited.Change != nil {
			restarted = append(restarted, edited.Object)
		}
		if err != nil {
			break
		}
	}
	result := task.Result{"changed": len(restarted) > 0, "resources": restarted}
	if m.settings().ShouldWait(editor.Store) {
		result["duration"] = int(time.Since(start).Seconds())
	}
	t.AddDiffList(result)
	return result, err
}

func (m *restart) restart(ctx context.Context, t *task.Task, editor edit.Editor, live object.Object) (edit.Result, error) {
	if live.String("spec", "updateStrategy", "type") == "OnDelete" {
		t.Warnf("%s has the update strategy OnDelete, so its pods restart only when they are deleted", live.Ref())
	}
	edited, err := editor.Edit(ctx, live, workload.Restart)
	if err == nil && m.settings().ShouldWait(editor.Store) {
		edited.Object, _, err = await(ctx, m.settings().WaiterFor(editor.Store, edited.Change), editor.Resource, edited.Object)
	}
	return edited, err
}
