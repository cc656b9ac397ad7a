package helm

import (
	"context"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/release"
	"github.com/hawser-k8s/hawser/internal/run"
)

// This file is not named helm_test.go, because Go would treat that as a test file.

var testPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_test", Group: "helm", Diff: true, Access: run.WritesObjects,
	Summary: "Run the tests of a Helm release",
	Description: "Runs the release's test hooks in order, as `helm test` does, and fails at the first that fails. " +
		"A test creates objects, so the task reports a change. Check mode only asks the server whether it would accept them.",
	Examples: `- name: Test a release
  hawser.k8s.helm_test:
    name: shop
    namespace: shop
    exclude: [shop-load-test]
`,
	Returns: []task.ReturnValueDoc{
		{
			Name: "tests",
			Type: "list",
			When: "always",
			Description: "Each test's `name`, `kind`, `outcome` and `log`. The outcome is `succeeded`, `failed`, or `skipped` " +
				"after a failure and in check mode. The log has the last 10,000 lines of each container, masked.",
		},
		{Name: "stderr", Type: "str", When: "always", Description: "The logs that tests ask for with `helm.sh/hook-output-log-policy`."},
		{Name: "diff", Type: "list", When: "diff mode", Description: "One entry for each object that a test creates."},
	},
	New: func() task.Runner { return &testModule{} },
}

type testModule struct {
	connection
	name, namespace, timeout string
	filter                   release.TestFilter
	showSecrets              bool
}

func (m *testModule) Declare(s *option.Set) {
	s.StringVar(&m.name, "release_name", "The release's name.").Aliases("name").Required()
	s.StringVar(&m.namespace, "release_namespace", "The release's namespace.").Aliases("namespace").Required()
	s.StringsVar(&m.filter.Only, "include",
		"The names of the only tests to run. Name also the test hooks that they need, such as a ConfigMap.")
	s.StringsVar(&m.filter.Except, "exclude", "The names of tests to leave out.")
	s.StringVar(&m.timeout, "timeout", "How long each test may take, such as `90s` or `10m`. The default is `5m`.")
	s.BoolVar(&m.showSecrets, "show_secrets", "Whether the logs and the diff show the values of Secrets.").Default(false)
	m.declare(s)
}

func (m *testModule) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t)
	defer home.Close()
	limit, err := timeout(m.timeout)
	if err != nil {
		return nil, err
	}
	manager, err := m.target(t, home, m.namespace, m.name)
	if err != nil {
		return nil, err
	}
	tests, outcome, err := manager.RunTests(ctx, m.filter, limit)
	t.DisplaySettings.ShowSecrets = m.showSecrets
	rows := []map[string]any{}
	for _, test := range tests {
		log := ""
		for _, run := range outcome.HookRuns {
			if run.Hook == test {
				log += maskedLog(t, run.Log, run.Log.Pods)
			}
		}
		rows = append(rows, map[string]any{"name": test.Name, "kind": test.Kind, "outcome": outcomeOf(test, t.Check), "log": log})
	}
	result := task.Result{"changed": outcome.Changed && (err == nil || !t.Check), "tests": rows}
	showHookLogs(t, result, outcome.HookRuns)
	t.AddDiffList(result)
	return result, err
}

func outcomeOf(test *helm.Hook, previewed bool) string {
	switch phase := test.LastRun.Phase; {
	case phase == "" || phase == helm.HookPhaseSucceeded && previewed:
		return "skipped"
	case phase == helm.HookPhaseSucceeded:
		return "succeeded"
	}
	return "failed"
}
