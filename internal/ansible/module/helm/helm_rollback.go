package helm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	"github.com/hawser-k8s/hawser/internal/run"
)

var rollbackPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_rollback", Group: "helm", Diff: true, Access: run.WritesObjects,
	Summary: "Roll a Helm release back",
	Description: "Makes a new revision from an earlier one, as `helm rollback` does. " +
		"It is `ok` when the deployed revision already is that one, or a rollback to it.\n\n" +
		"With no `revision`, it restores the last good one after a failed revision, and is `ok` otherwise.",
	Examples: `- name: Go back to a known revision
  hawser.k8s.helm_rollback:
    name: shop
    namespace: shop
    revision: 12
    wait: true

- name: Undo a failed upgrade, if there is one
  hawser.k8s.helm_rollback:
    name: shop
    namespace: shop
`,
	Returns: []task.ReturnValueDoc{
		{
			Name:        "status",
			Type:        "dict",
			When:        "the release exists",
			Description: "What the `helm` module returns as `status` in a real run.",
		},
		{Name: "stderr", Type: "str", When: "always", Description: "The logs that hooks ask for with `helm.sh/hook-output-log-policy`."},
		{Name: "diff", Type: "list", When: "diff mode", Description: "One entry for each object that changes."},
	},
	New: func() task.Runner { return &rollback{} },
}

type rollback struct {
	connection
	limits
	name, namespace string
	revision        int64
	spec            release.Spec
	showSecrets     bool
}

func (m *rollback) Declare(s *option.Set) {
	spec := &m.spec
	s.StringVar(&m.name, "release_name", "The release's name.").Aliases("name").Required()
	s.StringVar(&m.namespace, "release_namespace", "The release's namespace.").Aliases("namespace").Required()
	s.IntVar(&m.revision, "revision", "The revision to go back to.")
	s.BoolVar(&spec.Wait, "wait", "Whether to wait, as Helm 3 does, until Pods, workloads, claims and Services are ready.").Default(false)
	s.BoolVar(&spec.WaitForJobs, "wait_for_jobs", "With `wait`, whether to also wait until the release's Jobs have ended.").Default(false)
	m.limits.declare(s)
	s.BoolVar(&spec.NoHooks, "disable_hook", "Whether to skip the chart's hooks.").Default(false)
	s.BoolVar(&spec.CleanupOnFail, "cleanup_on_fail", "Whether a failed rollback deletes the objects that it created.").Default(false)
	s.BoolVar(&spec.Force, "force", "Whether to replace objects instead of patching them.").Default(false)
	declareRecreate(s, spec)
	s.BoolVar(&spec.ForceConflicts, "force_conflicts", "Whether to take fields from other managers. It implies server-side apply.").
		Default(false)
	s.BoolVar(&m.showSecrets, "show_secrets", "Whether the diff and the logs of hooks show the values of Secrets.").Default(false)
	m.connection.declare(s)
	s.MutuallyExclusive("wait_timeout", "timeout")
}

func (m *rollback) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t)
	defer home.Close()
	if m.revision < 1 && t.Options.WasGiven("revision") {
		return nil, fmt.Errorf("revision is %d; give one from helm_info's history, or none for the last good one", m.revision)
	}
	if err := cmp.Or(m.applyTo(&m.spec, home), m.spec.Validate()); err != nil {
		return nil, err
	}
	manager, err := m.target(t, home, m.namespace, m.name)
	if err != nil {
		return nil, err
	}
	outcome, err := manager.RollBack(ctx, int(m.revision), m.spec)
	result := task.Result{"changed": outcome.Changed && (err == nil || !t.Check)}
	if err == nil {
		result["status"] = statusOf(outcome.Revision)
	} else if outcome.Revision != nil && !t.Check {
		result["status"] = failedStatus(outcome.Revision)
	}
	t.DisplaySettings.ShowSecrets = m.showSecrets
	showHookLogs(t, result, outcome.HookRuns)
	t.Notices.Releases = outcome.ReleaseChanges()
	t.AddDiffList(result)
	return result, err
}
