package helm

import (
	"context"
	"slices"

	"github.com/gosuri/uitable"

	"github.com/hawser-k8s/hawser/internal/ansible/option"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
	"github.com/hawser-k8s/hawser/internal/helm/plugin"
)

var pluginInfoPlugin = task.Plugin{
	Kind: task.Module, Name: "helm_plugin_info", Group: "helm",
	Summary:     "List Helm plugins",
	Description: "Returns the plugins that are installed for the `helm` command.",
	Examples: `- name: List the plugins
  hawser.k8s.helm_plugin_info:
  register: plugins
`,
	Returns: append([]task.ReturnValueDoc{{
		Name:        "plugin_list",
		Type:        "list",
		When:        "always",
		Description: "The `name`, `version` and `description` of each plugin.",
	}, rcReturn}, commandReturns...),
	New: func() task.Runner { return &pluginInfo{} },
}

type pluginInfo struct{ name string }

func (m *pluginInfo) Declare(s *option.Set) {
	s.StringVar(&m.name, "plugin_name", "The only plugin to return.")
	declareUnusedConnection(s)
}

func (m *pluginInfo) Run(_ context.Context, t *task.Task) (task.Result, error) {
	home := openHome(t)
	defer home.Close()
	installed := plugin.ListInstalled(home)
	result := pluginList(installed)
	result["plugin_list"] = slices.DeleteFunc(installed, func(p plugin.Plugin) bool { return m.name != "" && p.Name != m.name })
	return result, nil
}

// pluginList returns a result with the output of Helm 3's helm plugin list.
func pluginList(plugins []plugin.Plugin) task.Result {
	table := uitable.New()
	table.AddRow("NAME", "VERSION", "DESCRIPTION")
	for _, p := range plugins {
		table.AddRow(p.Name, p.Version, p.Description)
	}
	result, _ := command{"helm", "plugin", "list"}.resultWithCode(table.String()+"\n", nil)
	result["changed"] = false
	return result
}
