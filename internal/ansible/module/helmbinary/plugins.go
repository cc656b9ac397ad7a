// Package helmbinary lists the plugins that the hawser-helm binary serves. Their libraries would slow down the start of
// every other task.
package helmbinary

import (
	"github.com/hawser-k8s/hawser/internal/ansible/module/drain"
	"github.com/hawser-k8s/hawser/internal/ansible/module/helm"
	"github.com/hawser-k8s/hawser/internal/ansible/task"
)

// Plugins returns the plugins that hawser-helm serves.
func Plugins() []task.Plugin {
	var plugins []task.Plugin
	plugins = append(plugins, helm.Plugins()...)

	plugins = append(plugins, drain.Plugin)
	return plugins
}
