package helm

import (
	"context"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"

	"github.com/hawser-k8s/hawser/internal/option"
	"github.com/hawser-k8s/hawser/internal/release"
	"github.com/hawser-k8s/hawser/internal/task"
)

var infoPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_info", Group: "helm",
	Summary:     "Read a Helm release",
	Description: "Returns the newest revision of a release as it is stored, Secrets included.",
	Examples: `- name: Read a release
  hawser.k8s.helm_info:
    name: shop
    namespace: shop
  register: shop
`,
	Returns: []task.Return{
		{Name: "status", Type: "dict", When: "the release exists", Description: "What the `helm` module returns as `status`, and also `manifest` and `hooks` as lists of objects, and `notes`."},
	},
	New: func() task.Runner { return &info{} },
}

type info struct {
	connection
	name, namespace string
	states          []string
	allValues       bool
}

func (m *info) Declare(s *option.Set) {
	s.String(&m.name, "release_name", "The release's name.").Aliases("name").Required()
	s.String(&m.namespace, "release_namespace", "The release's namespace.").Aliases("namespace").Required()
	s.Strings(&m.states, "release_state", "The states in which the release counts: `deployed`, `failed`, `pending`, `superseded`, `uninstalled`, `uninstalling` or `all`. None means the first two.").Default([]any{})
	s.Bool(&m.allValues, "get_all_values", "Whether the values include the chart's defaults.").Default(false)
	m.declare(s)
}

func (m *info) Run(ctx context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t)
	defer home.Close()
	target, err := m.target(home, m.namespace, m.name)
	if err != nil {
		return nil, err
	}
	revision, err := target.Last(ctx)
	if err != nil || revision == nil || !m.counts(revision, t) {
		return nil, err
	}
	status := statusOf(revision)
	if m.allValues {
		values, err := util.CoalesceValues(revision.Chart, revision.Config)
		if err != nil {
			return nil, err
		}
		status["values"], status["release_values"] = values, values
	}
	if status["notes"] = ""; revision.Info.Notes != "" {
		status["notes"] = "NOTES:\n" + revision.Info.Notes + "\n"
	}
	status["manifest"], status["hooks"], err = release.Objects(revision)
	return task.Result{"status": status}, err
}

func (m *info) counts(revision *release.Revision, t *task.Task) bool {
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
	state, _, _ := strings.Cut(revision.Info.Status.String(), "-")
	return slices.Contains(states, state) || slices.Contains(states, "all")
}
