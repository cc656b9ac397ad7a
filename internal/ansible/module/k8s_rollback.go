package module

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/engine/workload"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
)

var rollbackPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_rollback", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary: "Roll Deployments and DaemonSets back to their previous revision",
	Description: "Puts back the previous pod template, as `kubectl rollout undo` does; a second run undoes the first. " +
		"An object with no earlier revision gets a warning.",
	Examples: `- name: Undo the last rollout
  hawser.k8s.k8s_rollback:
    kind: Deployment
    namespace: shop
    name: web
`,
	Returns: []task.ReturnValueDoc{
		{
			Name: "rollback_info",
			Type: "list",
			When: "success",
			Description: "For each object `changed` and, if it has an earlier revision, `method`, the revision as a patch in `body`, " +
				"and the object in `resources`.",
		},
	},
	New:     func() task.Runner { return &rollback{} },
	Phrases: readPhrases,
}

type rollback struct {
	auth ConnectionOptions
	identityOptions
	labelSelectors, fieldSelectors []string
}

func (m *rollback) Declare(s *option.Set) {
	m.declare(s)
	s.StringsVar(&m.labelSelectors, "label_selectors", "Label selectors that must all match. Ignored with `name`.").Default([]any{})
	s.StringsVar(&m.fieldSelectors, "field_selectors", "Field selectors that must all match. Ignored with `name`.").Default([]any{})
	m.auth.Declare(s)
}

func (m *rollback) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if err := refuseEmptyName(t, m.name, slices.Concat(m.labelSelectors, m.fieldSelectors)...); err != nil {
		return nil, err
	}
	editor, err := m.auth.editor(ctx, t, m.apiVersion, m.kind)
	if err != nil {
		return nil, err
	}
	if !workload.CanRollBack(editor.Resource) {
		// Playbooks match this message of kubernetes.core.
		return nil, fmt.Errorf("Cannot perform rollback on resource of kind %s", editor.Resource.Kind)
	}
	query := cluster.Query{
		Namespace:     m.namespace,
		Name:          m.name,
		LabelSelector: joinSelectors(m.labelSelectors),
		FieldSelector: joinSelectors(m.fieldSelectors),
	}
	var found []object.Object
	if !lacksNamespace(t, editor.Resource, query) {
		if found, err = editor.Store.Find(ctx, editor.Resource, query); err != nil {
			return nil, readError(editor.Resource, query, err)
		} else if len(found) == 0 {
			t.Warnf("nothing was rolled back: no %s matches", editor.Resource.RefTo(m.namespace, cmp.Or(m.name, "*")))
		}
	}
	entries := []task.Result{}
	for _, live := range found {
		var entry task.Result
		entry, err = rollBack(ctx, t, editor, live)
		entries = append(entries, entry)
		if err != nil {
			break
		}
	}
	result := task.Result{"changed": len(t.Changes()) > 0, "rollback_info": entries}
	t.AddDiffList(result)
	return result, err
}

func rollBack(ctx context.Context, t *task.Task, editor edit.Editor, live object.Object) (task.Result, error) {
	var previous *workload.Revision
	edited, err := editor.Edit(ctx, live, func(live object.Object) (_ object.Object, err error) {
		if previous, err = workload.PreviousRevision(ctx, editor.Store, live); previous == nil {
			return nil, err
		}
		previous.ApplyToWorkload(live)
		return live, nil
	})
	entry := task.Result{"changed": edited.Change != nil}
	if err == nil && previous == nil {
		// Playbooks match this message of kubernetes.core.
		t.Warnf("No rollout history found for resource %s/%s", live.Kind(), live.Name())
	} else if err == nil {
		entry["method"] = "patch"
		entry["body"] = revisionAsPatch(live.Kind(), *previous)
		entry["resources"] = edited.Object
	}
	return entry, err
}

// revisionAsPatch returns a revision in the form that kubernetes.core returns as "body": a merge patch for a DaemonSet,
// and a JSON patch for a Deployment.
func revisionAsPatch(kind string, revision workload.Revision) any {
	if kind == "DaemonSet" {
		template := revision.Template.Copy()
		template["$patch"] = "replace"
		return map[string]any{"spec": map[string]any{"template": template}}
	}
	return []map[string]any{
		{"op": "replace", "path": "/spec/template", "value": revision.Template},
		{
			"op":    "replace",
			"path":  "/metadata/annotations",
			"value": map[string]any{workload.RevisionAnnotation: strconv.FormatInt(revision.Number, 10)},
		},
	}
}
