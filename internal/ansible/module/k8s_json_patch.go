package module

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/model/merge"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
)

var jsonPatchPlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_json_patch", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary: "Apply a JSON patch to an existing object",
	Description: "Applies the operations of an RFC 6902 patch, all or none. " +
		"A patch is applied once, also when the server's answer is lost.",
	Examples: `- name: Change an image, if the first container is the expected one
  hawser.k8s.k8s_json_patch:
    kind: Deployment
    namespace: shop
    name: web
    patch:
      - {op: test, path: /spec/template/spec/containers/0/name, value: web}
      - {op: replace, path: /spec/template/spec/containers/0/image, value: "web:2"}
    wait: true
`,
	Returns: []task.ReturnValueDoc{
		{Name: "result", Type: "dict", When: "success", Description: "The object."},
		{Name: "duration", Type: "int", When: "after a wait", Description: "The seconds spent waiting."},
		{Name: "diff", Type: "dict", When: "in diff mode", Description: "`before` and `after` as mappings of the changed fields."},
	},
	New:     func() task.Runner { return &jsonPatch{} },
	Phrases: jsonPatchPhrases,
}

type jsonPatch struct {
	auth ConnectionOptions
	identityOptions
	waitOptions
	operations   []map[string]any
	hiddenFields []string
}

func (m *jsonPatch) Declare(s *option.Set) {
	m.identityOptions.declare(s).Required()
	s.Find("name").Required()
	s.ListOfMapsVar(&m.operations, "patch", "The operations, each with `op`, `path`, and `value` or `from`.").Required()
	declareHiddenFields(s, &m.hiddenFields).Default([]any{})
	m.waitOptions.declare(s)
	m.auth.Declare(s)
}

func (m *jsonPatch) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	editor, err := m.auth.editor(ctx, t, m.apiVersion, m.kind)
	if err != nil {
		return nil, err
	}
	if err := t.DisplaySettings.Configure(m.hiddenFields, false); err != nil {
		return nil, fmt.Errorf("hidden_fields: %w", err)
	}
	t.Secrets().AddFromManifests(object.Object{"kind": editor.Resource.Kind, "metadata": map[string]any{"name": m.name},
		"patch": t.Args["patch"]})
	edited, err := editor.EditNamed(ctx, cmp.Or(m.namespace, editor.Store.Config().Namespace), m.name, m.apply)
	result := task.Result{"changed": edited.Change != nil}
	t.AddSingleDiff(result)
	if err != nil {
		return result, err
	}
	if m.settings().ShouldWait(editor.Store) {
		waiter := m.settings().WaiterFor(editor.Store, edited.Change)
		edited.Object, result["duration"], err = await(ctx, waiter, editor.Resource, edited.Object)
	}
	result["result"] = t.DisplaySettings.WithoutHiddenFields(edited.Object)
	return result, err
}

// apply applies the patch locally. If it does not apply, the error has status 422, as from the server, because playbooks
// test for that.
func (m *jsonPatch) apply(live object.Object) (object.Object, error) {
	patched, err := merge.JSONPatch(live, m.operations)
	if err != nil {
		invalid := &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusUnprocessableEntity, Message: err.Error()}}
		return nil, &phrasedError{invalid, "the server rejected our request due to an error in our request"}
	}
	return patched, nil
}
