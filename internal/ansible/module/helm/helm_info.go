package helm

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/charts"
	"github.com/hawser-k8s/hawser/internal/helm/revision"
	"github.com/hawser-k8s/hawser/internal/run"
)

var infoPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_info", Group: "helm", Access: run.ReadsObjects,
	Summary:     "Read a Helm release",
	Description: "Returns the newest revision of a release as it is stored, Secrets included.",
	Examples: `- name: Read a release
  hawser.k8s.helm_info:
    name: shop
    namespace: shop
  register: shop
`,
	Returns: []task.ReturnValueDoc{
		{
			Name:        "status",
			Type:        "dict",
			When:        "the release exists",
			Description: "What the `helm` module returns as `status`, and also `manifest` and `hooks` as lists of objects, and `notes`.",
		},
		{
			Name: "history",
			Type: "list",
			When: "with `history`",
			Description: "Each stored revision, the oldest first, with `revision`, `updated`, `status`, `chart`, " +
				"`app_version` and `description`.",
		},
	},
	New: func() task.Runner { return &info{} },
}

type info struct {
	connection
	name, namespace    string
	states             []string
	allValues, history bool
}

func (m *info) Declare(s *option.Set) {
	s.StringVar(&m.name, "release_name", "The release's name.").Aliases("name").Required()
	s.StringVar(&m.namespace, "release_namespace", "The release's namespace.").Aliases("namespace").Required()
	s.StringsVar(&m.states, "release_state",
		"The states in which the release counts: `deployed`, `failed`, `pending`, `superseded`, `uninstalled`, `uninstalling` or `all`. "+
			"None means the first two.").Default([]any{})
	s.BoolVar(&m.allValues, "get_all_values", "Whether the values include the chart's defaults.").Default(false)
	s.BoolVar(&m.history, "history", "Whether to also return the release's history, whatever its state.").Default(false)
	m.declare(s)
}

func (m *info) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t)
	defer home.Close()
	list := command{"helm", "list", "--namespace=" + m.namespace, "--filter", m.name}
	manager, err := m.target(t, home, m.namespace, m.name)
	if err != nil {
		return list.result("", err)
	}
	rev, err := manager.LastRevision(ctx)
	if err != nil {
		return list.result("", err)
	}
	result := task.Result{}
	if m.history {
		revisions, err := manager.History(ctx)
		if err != nil {
			return list.result("", err)
		}
		result["history"] = historyRows(revisions)
	}
	if rev == nil || !m.matchesState(rev, t) {
		return result, nil
	}
	status := statusOf(rev)
	if m.allValues {
		values, err := charts.ValuesWithChartDefaults(rev.Chart, rev.Config)
		if err != nil {
			return nil, err
		}
		status["values"] = values
		status["release_values"] = values
	}
	status["notes"] = ""
	if rev.Info.Notes != "" {
		status["notes"] = "NOTES:\n" + rev.Info.Notes + "\n"
	}
	manifest, unreadable := revision.Parse("", rev.Manifest, false)
	hooks, err := revision.ParseHooks(rev, false)
	status["manifest"] = revision.ObjectsOf(manifest)
	status["hooks"] = revision.ObjectsOf(hooks)
	result["status"] = status
	return result, cmp.Or(unreadable, err)
}

// historyRows returns the revisions in the form that helm history -o json prints.
func historyRows(revisions []*revision.Revision) []map[string]any {
	rows := []map[string]any{}
	for _, r := range slices.Backward(revisions) {
		rows = append(rows, map[string]any{
			"revision": r.Version, "updated": r.Info.LastDeployed.Format(time.RFC3339Nano), "status": r.Info.Status.String(),
			"chart": revision.ChartNameAndVersion(r.Chart), "app_version": r.Chart.Metadata.AppVersion, "description": r.Info.Description,
		})
	}
	return rows
}

func (m *info) matchesState(rev *revision.Revision, t *task.Task) bool {
	known := []string{"deployed", "failed", "pending", "superseded", "uninstalled", "uninstalling", "all"}
	var states []string
	for _, state := range m.states {
		if slices.Contains(known, state) {
			states = append(states, state)
		} else {
			t.Warnf("release_state %q is ignored; the states are %s", state, strings.Join(known, ", "))
		}
	}
	if len(states) == 0 {
		states = known[:2]
	}
	state, _, _ := strings.Cut(rev.Info.Status.String(), "-")
	return slices.Contains(states, state) || slices.Contains(states, "all")
}
