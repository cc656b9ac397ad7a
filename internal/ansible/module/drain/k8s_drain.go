// Package drain holds the k8s_drain module. It is served by hawser-helm, because it links kubectl's libraries.
package drain

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hawser-k8s/hawser/internal/ansible/module"
	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/engine/edit"
	"github.com/hawser-k8s/hawser/internal/engine/node"
	"github.com/hawser-k8s/hawser/internal/engine/node/drain"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/run"
	"github.com/hawser-k8s/hawser/internal/store"
)

// Plugin is the k8s_drain module.
var Plugin = task.Plugin{
	Kind: task.Module, Name: "k8s_drain", Group: "k8s", Diff: true, Access: run.WritesObjects,
	Summary: "Drain, cordon or uncordon a node",
	Description: "Cordons a node and evicts its pods, choosing them as `kubectl drain` does. " +
		"If a pod may not be evicted under the options given, none is, and a node that this task cordoned is uncordoned again.\n\n" +
		"With `delete_options.wait_timeout`, a pod that a disruption budget holds is tried again while the others go. " +
		"If pods are left, the task fails, names them, and leaves the node cordoned.",
	Examples: `- name: Drain a node, for ten minutes at most
  hawser.k8s.k8s_drain:
    name: worker-3
    delete_options:
      ignore_daemonsets: true
      delete_emptydir_data: true
      wait_timeout: 600

- name: Put it back to work
  hawser.k8s.k8s_drain:
    name: worker-3
    state: uncordon
`,
	Returns: []task.ReturnValueDoc{{
		Name:        "result",
		Type:        "str",
		When:        "success",
		Description: "The node's state, and how many pods were removed.",
	}},
	New:     func() task.Runner { return &runner{} },
	Phrases: phrases,
}

type runner struct {
	auth         module.ConnectionOptions
	name, state  string
	podSelectors []string
	options      *deleteOptions
}

type deleteOptions struct {
	drain.Drainer
	timeout *int64
	sleep   int64
}

func (m *runner) Declare(s *option.Set) {
	s.StringVar(&m.name, "name", "The node's name.").Required()
	s.StringVar(&m.state, "state", "`cordon` and `uncordon` only mark the node; `drain` cordons it and removes its pods.").
		Default("drain").Choices("cordon", "drain", "uncordon")
	s.StringsVar(&m.podSelectors, "pod_selectors", "Label selectors that a pod must all match to be removed.").Aliases("label_selectors")
	option.DictVar(s, &m.options, "delete_options", "How pods are removed.", func(s *option.Set, o *deleteOptions) {
		s.BoolVar(&o.Force, "force", "Whether to remove pods that no controller would make again.").Default(false)
		s.BoolVar(&o.IgnoreDaemonSets, "ignore_daemonsets", "Whether to go on despite the pods of DaemonSets, which stay.").Default(false)
		s.BoolVar(&o.DeleteEmptyDirData, "delete_emptydir_data", "Whether to remove pods with `emptyDir` volumes, whose data is lost.").
			Default(false)
		s.BoolVar(&o.DisableEviction, "disable_eviction",
			"Whether to delete pods instead of evicting them, which ignores disruption budgets.").Default(false)
		s.OptionalIntVar(&o.GracePeriod, "terminate_grace_period", "How many seconds each pod has to stop, in place of its own setting.")
		s.OptionalIntVar(&o.timeout, "wait_timeout",
			"How many seconds to wait, in all, for the pods to be gone; 0 is for ever. "+
				"Without it each pod is asked once and none is waited for.")
		s.IntVar(&o.sleep, "wait_sleep", "The seconds between two attempts on a pod that a disruption budget holds.").Default(5)
	}).Default(map[string]any{})
	m.auth.Declare(s)
}

func (m *runner) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	if o := m.options; o.timeout != nil && *o.timeout < 0 {
		return nil, fmt.Errorf("delete_options.wait_timeout must be 0 or more, got: %d", *o.timeout)
	} else if o.GracePeriod != nil && *o.GracePeriod < 0 {
		o.GracePeriod = nil // As in kubectl, a negative value means the pod's own grace period.
	}
	client, err := m.auth.Connect(t)
	if err != nil {
		return nil, err
	}
	summary, err := m.drain(ctx, t, client)
	result := task.Result{"changed": len(t.Changes()) > 0}
	if err == nil {
		result["result"] = summary
	}
	t.AddDiffList(result)
	return result, err
}

func (m *runner) drain(ctx context.Context, t *task.Task, client *store.Store) (summary string, err error) {
	editor := edit.Editor{Store: client, Resource: object.MustBuiltinResource("Node")}
	marked, err := editor.EditNamed(ctx, "", m.name, node.Cordon(m.state != "uncordon"))
	already := "already "
	mark := "unschedulable"
	if marked.Change != nil {
		already = ""
	}
	if m.state == "uncordon" {
		mark = "schedulable"
	}
	summary = fmt.Sprintf("node %s %smarked %s.", m.name, already, mark)
	if apierrors.IsNotFound(err) {
		return "", fmt.Errorf("Node %s not found.", m.name) // Playbooks match this message of kubernetes.core.
	} else if err != nil || m.state != "drain" {
		return summary, err
	}

	d := m.settings(t, client)
	pods, err := d.PodsToRemove(ctx)
	if err != nil {
		if marked.Change != nil {
			editor.IsUndo = true
			if _, undoErr := editor.Edit(context.WithoutCancel(ctx), marked.Object, node.Cordon(false)); undoErr != nil {
				return "", errors.Join(err, fmt.Errorf("The node stays cordoned: %w", undoErr))
			}
		}
		return "", err
	}
	removed, err := d.EvictPods(ctx, pods)
	if len(removed) > 0 && t.Check {
		summary += fmt.Sprintf(" Would have deleted %d Pod(s) from node if not in check mode.", len(removed))
	} else if len(removed) > 0 {
		summary += fmt.Sprintf(" %d Pod(s) deleted from node.", len(removed))
	}
	return summary, err
}

func (m *runner) settings(t *task.Task, client *store.Store) drain.Drainer {
	d := m.options.Drainer
	d.Store = client
	d.Node = m.name
	d.Selector = strings.Join(m.podSelectors, ",")
	d.Warn = t.Warn
	d.Interval = time.Duration(m.options.sleep) * time.Second
	if m.options.timeout != nil {
		d.Timeout = new(time.Duration(*m.options.timeout) * time.Second)
	}
	return d
}

// phrases returns what kubernetes.core says for an error, where that differs from Hawser's own message.
func phrases(err error) []string {
	code := task.HTTPErrorIn(err).Code
	if list, ok := errors.AsType[*drain.PodListError](err); ok && code != 0 {
		return []string{fmt.Sprintf("Failed to list pod from node %s due to: %s", list.Node, http.StatusText(code))}
	}
	if left, ok := errors.AsType[*drain.PodsLeftError](err); ok && code != 0 {
		return []string{fmt.Sprintf("Failed to delete pod %s/%s due to", left.FirstRejected.Namespace, left.FirstRejected.Name)}
	}
	return module.NodeErrorPhrases(err)
}
