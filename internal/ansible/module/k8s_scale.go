package module

import (
	"context"
	"errors"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/engine/wait"
	"github.com/hawser-k8s/hawser/internal/engine/workload"
	"github.com/hawser-k8s/hawser/internal/input/manifest"
	"github.com/hawser-k8s/hawser/internal/model/mutation"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/model/ready"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
)

var scalePlugin = task.Plugin{
	Kind: task.Module, Name: "k8s_scale", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary: "Set the replicas of a workload, or the parallelism of a Job",
	Description: "Scales one object by name, or all that match. With neither `name` nor `label_selectors` it scales every object of " +
		"`kind` in `namespace`. Of a definition, only the kind, name and namespace are used.",
	Examples: `- name: Scale up, and wait for the new pods
  hawser.k8s.k8s_scale:
    kind: Deployment
    namespace: shop
    name: web
    replicas: 5
    wait_timeout: 120

- name: Stop the workers
  hawser.k8s.k8s_scale:
    kind: Deployment
    namespace: shop
    label_selectors: [tier=worker]
    replicas: 0
`,
	Returns: []task.ReturnValueDoc{
		{
			Name:        "result",
			Type:        "dict",
			When:        "for one object or none",
			Description: "The object; empty if nothing matched or a precondition did not hold.",
		},
		{Name: "results", Type: "list", When: "for several objects", Description: "`changed`, `result`, `duration` and `diff` for each."},
		{Name: "duration", Type: "int", When: "with `wait`", Description: "The seconds spent waiting."},
	},
	New:     func() task.Runner { return &scale{} },
	Phrases: scalePhrases,
}

type scale struct {
	auth ConnectionOptions
	identityOptions
	definitionOptions
	waitOptions
	replicas        int64
	currentReplicas *int64
	resourceVersion string
	labelSelectors  []string
	continueOnError bool
}

type scaleTarget struct {
	resource object.Resource
	live     object.Object
}

// preconditionError means that current_replicas or resource_version does not match. As in kubernetes.core, that is a
// warning and not a failure.
type preconditionError struct{ error }

func (m *scale) Declare(s *option.Set) {
	m.identityOptions.declare(s)
	m.definitionOptions.declare(s)
	s.IntVar(&m.replicas, "replicas", "How many replicas there should be.").Required()
	s.OptionalIntVar(&m.currentReplicas, "current_replicas", "Scale only if there are this many now; otherwise warn.")
	s.StringVar(&m.resourceVersion, "resource_version", "Scale only if the object is at this version; otherwise warn.")
	s.StringsVar(&m.labelSelectors, "label_selectors", "Label selectors that must all match. Ignored with `name`.").Default([]any{})
	s.BoolVar(&m.continueOnError, "continue_on_error",
		"With several objects, whether to go on after one fails or does not meet a precondition. The task then warns and succeeds.").
		Default(false)
	s.BoolVar(&m.enabled, "wait", "Whether to wait, after a change, until `replicas` are ready. A Job is not waited for.").Default(true)
	s.IntVar(&m.timeout, "wait_timeout", "How many seconds to wait for each object.").Default(20)
	m.declareSleep(s)
	m.auth.Declare(s)
}

func (m *scale) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	client, err := m.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	targets, err := m.find(ctx, t, client)
	if err != nil {
		return nil, err
	}
	var results []task.Result
	anyChanged := false
	for _, target := range targets {
		var result task.Result
		var changed *mutation.Change
		result, changed, err = m.scale(ctx, t, edit.Editor{Store: client, Resource: target.resource}, target.live)
		results = append(results, result)
		anyChanged = anyChanged || changed != nil
		goOn := err == nil || m.continueOnError && len(targets) > 1 && ctx.Err() == nil
		if precondition, ok := errors.AsType[preconditionError](err); ok {
			t.Warn(precondition.Error())
			err = nil
			if len(targets) > 1 {
				results[len(results)-1] = task.Result{"changed": false}
			}
		} else if err != nil && goOn {
			t.Warn(err.Error())
			result["error"] = t.FailureResult(err)
			err = nil
		}
		if !goOn {
			break
		}
	}
	if len(targets) > 1 {
		result := task.Result{"changed": anyChanged, "results": results}
		t.AddDiffList(result)
		return result, err
	}
	result := append(results, m.untouched())[0]
	t.AddSingleDiff(result)
	return result, err
}

func (m *scale) find(ctx context.Context, t *task.Task, client *store.Store) ([]scaleTarget, error) {
	documents, err := m.load(ctx, t)
	if err != nil {
		return nil, err
	}
	if m.isEmpty() && m.src == "" {
		documents = []manifest.Document{{Object: object.Object{}}}
	}
	var targets []scaleTarget
	for _, document := range documents {
		o := document.Object
		m.fill(o, false)
		if o.Kind() == "" {
			return nil, errNoKind
		}
		if err := refuseEmptyName(t, o.Name(), m.labelSelectors...); err != nil {
			return nil, err
		}
		resource, err := client.Resolve(ctx, o.APIVersion(), o.Kind())
		if err != nil {
			return nil, err
		}
		found, err := getOrList(ctx, client, resource, cluster.Query{
			Namespace:     o.Namespace(),
			Name:          o.Name(),
			LabelSelector: joinSelectors(m.labelSelectors),
		})
		if err != nil {
			return nil, err
		}
		for _, live := range found {
			targets = append(targets, scaleTarget{resource, live})
		}
	}
	return targets, nil
}

func (m *scale) untouched() task.Result {
	result := task.Result{"changed": false, "result": object.Object{}}
	if m.enabled {
		result["duration"] = 0
	}
	return result
}

func (m *scale) scale(ctx context.Context, t *task.Task, editor edit.Editor, live object.Object) (task.Result, *mutation.Change, error) {
	if !workload.IsJob(live) {
		editor = workload.WithScaleSubresource(editor)
	}
	edited, err := editor.Edit(ctx, live, m.setReplicas)
	result := m.untouched()
	result["changed"] = edited.Change != nil
	if t.Diff {
		result["diff"] = t.FieldDiff(edited.Change)
	}
	if err != nil {
		return result, edited.Change, err
	}
	if workload.IsJob(live) {
		delete(result, "duration")
	} else if edited.Change != nil && m.settings().ShouldWait(editor.Store) {
		waiter := m.settings().WaiterFor(editor.Store, edited.Change)
		waiter.Check = ready.CheckScaled
		edited.Object, result["duration"], err = await(ctx, waiter, editor.Resource, edited.Object)
		if failure, ok := errors.AsType[*wait.Error](err); ok && failure.TimedOut {
			// Playbooks match the opening words, which are those of kubernetes.core.
			err = fmt.Errorf("Resource scaling timed out: %s: %w", live.Ref(), failure)
		}
	}
	result["result"] = edited.Object
	return result, edited.Change, err
}

// setReplicas checks the preconditions and sets the replica count. Its error messages are those of kubernetes.core.
func (m *scale) setReplicas(live object.Object) (object.Object, error) {
	path := workload.ReplicasPath(live)
	which := fmt.Sprintf("for object kind=%s name=%s namespace=%s.", live.Kind(), live.Name(), live.Namespace())
	current, counted := live.Get(path...).(int64)
	switch {
	case !counted:
		return nil, fmt.Errorf("Failed to retrieve the available count %s It has no %s", which, path)
	case m.resourceVersion != "" && m.resourceVersion != live.ResourceVersion():
		return nil, preconditionError{fmt.Errorf("expected resource version %s does not match with actual %s %s",
			m.resourceVersion, live.ResourceVersion(), which)}
	case m.currentReplicas != nil && *m.currentReplicas != current:
		mismatch := fmt.Errorf("current replicas %d does not match with actual %d %s", *m.currentReplicas, current, which)
		return nil, preconditionError{mismatch}
	}
	live.Set(m.replicas, path...)
	return live, nil
}
